"""Each test runs on SQLite, and among the service tests on PostgreSQL."""

import errno
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from driftline.errors import ConfigError, StoreError
from driftline.monitoring.loop import run_check
from driftline.monitoring.reporting import write_check_report
from driftline.monitoring.retraining import promote_winner, train_challenger
from driftline.store import schema
from driftline.store.folder import Folder
from driftline.store.history import Store
from tests.support.postgres import postgres_server
from tests.support.shop import Shop, changed, orders

TABLE = orders(12)


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/history.db"
    return request.getfixturevalue("postgres").create_database(uuid4().hex)


def test_the_migrations_build_the_tables_that_the_code_expects(url):
    with Store(url) as store, store.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_workers_that_start_at_once_migrate_once(url):
    script = f"from driftline.store.history import Store; Store({url!r}).history('m').update_info(dag_id='d')"
    with ProcessPoolExecutor(4, get_context("spawn")) as workers:
        list(workers.map(exec, [script] * 4))
    assert [info.dag_id for info in Store(url).monitors()] == ["d"]


def test_a_store_from_a_newer_release_is_refused_untouched(url):
    database = Store(url).database
    with database.transaction() as connection:
        connection.execute(text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StoreError, match="format 9999, from a newer Driftline"):
        Store(url)
    with database.transaction() as connection:
        assert connection.scalar(text(f"SELECT version_num FROM {schema.VERSION_TABLE}")) == "9999"


def test_two_runs_at_once_leave_one_night_one_model_and_one_notice(url):
    def run(_):
        shop = Shop(TABLE, store=Store(url))
        run_check(shop.job, shop.window(12))
        train_challenger(shop.job, shop.window(12))
        promote_winner(shop.history, shop.window(12))

    Store(url)
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(run, range(2)))
    history = Store(url).history("shop")
    assert [len(kind.all()) for kind in (history.nights, history.models, history.journal, history.notices)] == [1] * 4


def test_erasing_a_monitor_spares_the_others(url):
    store = Store(url)
    for name in ("shop", "shop2"):
        shop = Shop(TABLE.drop(columns="label"), store=store, name=name)
        write_check_report(shop.history, shop.night(12).window)
    store.history("shop").erase()
    assert [info.name for info in store.monitors()] == ["shop2"]
    assert [len(store.history(name).artifacts.report_names()) for name in ("shop", "shop2")] == [0, 1]
    assert store.history("shop").nights.all() == []


def test_a_full_disk_keeps_the_old_file_and_leaves_no_part_of_the_new(tmp_path, monkeypatch):
    folder = Folder(str(tmp_path))
    folder.write("reports/a", b"old")

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match=r"Cannot write .*reports/a.*No space left"):
        folder.write("reports/a", b"new")
    assert (folder.names("reports"), folder.read("reports/a")) == (["a"], b"old")


def test_a_full_database_records_nothing_and_the_retry_records_once():
    shop = Shop(changed(TABLE.drop(columns="label"), "price", lambda price: price * 100, 11))
    with shop.history.database.transaction() as connection:
        connection.exec_driver_sql("CREATE TABLE filler (x)")
        connection.exec_driver_sql(
            "CREATE TRIGGER fill AFTER INSERT ON driftline_notices BEGIN INSERT INTO filler VALUES (zeroblob(1e6)); END"
        )
        connection.exec_driver_sql("PRAGMA max_page_count = 60")
    with pytest.raises(StoreError, match="full"):
        shop.night(12)
    assert shop.history.nights.all() == []
    retry = Shop(shop.frame)
    retry.night(12)
    assert retry.told == ["opened"]


@pytest.mark.parametrize("name", ["..", "a/b", "", "a\n"])
def test_a_name_cannot_leave_its_folder(name):
    with pytest.raises(ConfigError, match="not a monitor's name"):
        Store().history(name)


@pytest.mark.services
def test_a_database_that_goes_away_fails_clearly_and_the_retry_finishes(postgres):
    url = postgres.create_database("outage").replace("postgres@", "postgres:hunter2@")
    shop = Shop(TABLE, store=Store(url))
    window = run_check(shop.job, shop.window(12)).window
    with pytest.raises(StoreError, match="The history database") as raised:
        train_challenger(shop.job, window, lambda step: step.startswith("Fitting") and postgres.stop())
    postgres.start()
    assert "hunter2" not in str(raised.value)
    assert (shop.champion, shop.history.models.all()) == (None, [])
    shop.night(12)
    assert (shop.champion, shop.told) == (1, ["promoted"])


@pytest.mark.services
def test_a_worker_that_falls_silent_in_a_write_does_not_hold_up_the_retry(postgres, monkeypatch):
    url = postgres.create_database("silence")
    silent, retry = Store(url).history("shop"), Store(url).history("shop")
    with ThreadPoolExecutor() as pool, pytest.raises(StoreError):
        monkeypatch.setattr("driftline.store.database.ABANDONED_AFTER", "1s")
        with silent.locked():
            monkeypatch.setattr("driftline.store.database.ABANDONED_AFTER", "5min")
            pool.submit(retry.update_info, dag_id="retry").result(timeout=60)
    assert retry.info().dag_id == "retry"
