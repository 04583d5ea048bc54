import pytest

from driftline.errors import DeliveryError
from driftline.monitoring.delivery import deliver, record_crash
from driftline.store.outbox import Outbox
from tests.support.shop import Shop, orders


@pytest.fixture
def shop():
    shop = Shop(orders(33).drop(columns="label"))
    record_crash(shop.history, shop.window(31), RuntimeError("password=hunter2"))
    return shop


def refuse(notice):
    raise ConnectionError("https://hooks.example/hunter2")


def test_a_failed_channel_is_retried_without_repeating_the_others(shop):
    mail, chat = [], []
    with pytest.raises(DeliveryError, match="chat: ConnectionError") as raised:
        deliver(shop.history, {"chat": refuse, "mail": mail.append}, "task")
    for _ in range(2):
        deliver(shop.history, {"chat": chat.append, "mail": mail.append}, "task")
    assert len(mail) == len(chat) == 1
    assert "hunter2" not in f"{raised.value} {mail}"


def test_a_new_channel_gets_no_old_notices(shop):
    assert deliver(shop.history, {"mail": print}, "task") == 1
    assert deliver(shop.history, {"mail": print, "chat": print}, "task") == 0


def test_a_notice_that_another_task_is_sending_is_left_to_it(shop):
    outbox = Outbox(shop.history)
    outbox.address(["mail"])
    outbox.claim(1, "mail", "killed task")
    assert deliver(shop.history, {"mail": print}, "other task") == 0
    assert deliver(shop.history, {"mail": print}, "killed task") == 1


def test_a_run_of_crashes_is_announced_once_and_ends_with_a_verdict(shop):
    record_crash(shop.history, shop.window(32), None)
    assert shop.told == ["crashed"]
    shop.night(32)
    assert shop.history.info().crashed_on is None


def test_a_monitors_first_channel_gets_no_old_notices(shop):
    deliver(shop.history, {}, "task")
    assert deliver(shop.history, {"mail": print}, "task") == 0
