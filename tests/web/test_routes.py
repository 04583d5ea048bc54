"""The routes behind Airflow's own login dependency, with a small auth manager in place of a server's."""

from dataclasses import dataclass, replace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from driftline.airflow.factory import retrain_dag_id
from driftline.airflow.web.app import create_app
from driftline.monitoring import actions
from driftline.monitoring.journal import Journal
from driftline.report.rendering import CONTENT_SECURITY_POLICY
from driftline.results.check import Change, Status
from driftline.results.history import Flag, ModelVersion
from driftline.store.artifacts import digest
from driftline.store.history import Store
from tests.report import records
from tests.report.reading import Page
from tests.web.filling import add_models, add_monitor

ROOT = "/airflow/driftline"
ORDERS = f"{ROOT}/monitors/orders"
REPORT = "check-20260131T000000Z"
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
FORMS = {"accept": {"column": digest("price")}, "promote": {"version": 3}, "rollback": {"version": 1}, "release": {}}


@dataclass
class User:
    name: str

    def get_name(self):
        return self.name


class AuthManager:
    async def get_user_from_token(self, token):
        return User(token)

    def get_authorized_dag_ids(self, *, user, method):
        if user.name == "outsider":
            return {"other_dag"}
        return {"orders_dag", "other_dag"} if user.name == "editor" or method == "GET" else {"other_dag"}


@pytest.fixture
def store():
    with Store() as store:
        yield store


@pytest.fixture
def orders(store):
    history = add_monitor(store, "orders", records.history())
    add_models(history)
    return history


@pytest.fixture
def visit(monkeypatch):
    for module in ("airflow.api_fastapi.core_api.security", "driftline.airflow.web.access"):
        monkeypatch.setattr(f"{module}.get_auth_manager", AuthManager)
    server = FastAPI()
    server.mount("/driftline", create_app())
    return lambda user=None: TestClient(server, root_path="/airflow", cookies={"_token": user} if user else {})


def text(response):
    assert response.status_code == 200
    return Page(response.text).text


def test_every_route_needs_a_login(visit, orders):
    routes = create_app().openapi()["paths"]
    assert len(routes) == 8
    for route, methods in routes.items():
        path = ROOT + route.format(name="orders", report=REPORT, dag_id="orders_dag")
        assert {visit().request(method, path, headers=OWN_PAGE).status_code for method in methods} == {401}
    assert {visit().get(f"{ROOT}/{path}").status_code for path in ("docs", "redoc", "openapi.json")} == {404}


def test_a_link_from_an_alert_leads_through_the_login_and_back(visit):
    links = [link["href"] for link in Page(visit().get(ORDERS).text).all("a")]
    assert "/airflow/api/v2/auth/login?next=%2Fairflow%2Fdriftline%2Fmonitors%2Forders" in links


def test_a_forbidden_monitor_looks_like_a_missing_one(visit, store):
    paths = [f"{ROOT}/", ORDERS, f"{ORDERS}/reports/{REPORT}", f"{ROOT}/dags/orders_dag"]
    paths.append(f"{ROOT}/dags/{retrain_dag_id('orders')}")
    missing = [visit("outsider").get(path).text for path in paths]
    add_monitor(store, "orders", records.history())
    assert [visit("outsider").get(path).text for path in paths] == missing
    assert all("orders" in text(visit("viewer").get(path)) for path in paths)


def test_a_monitor_with_no_dag_is_shown_to_nobody(visit, store):
    add_monitor(store, "orders", records.history(), dag_id=None)
    assert "No monitors to show" in text(visit("editor").get(f"{ROOT}/"))
    assert visit("editor").get(ORDERS).status_code == 404


@pytest.mark.parametrize("report", [REPORT, f"..%2F..%2Forders%2Freports%2F{REPORT}", "..%5C..%5Corders", "%2E%2E"])
def test_no_path_reaches_the_reports_of_another_monitor(visit, store, orders, report):
    add_monitor(store, "other", [records.night(0)])
    assert visit("outsider").get(f"{ROOT}/monitors/other/reports/{report}").status_code == 404


def test_every_link_leads_to_a_confined_page_under_the_prefix(visit, orders):
    client, seen, waiting = visit("editor"), set(), {f"{ROOT}/"}
    while waiting:
        seen.add(path := waiting.pop())
        response = client.get(path)
        assert path.startswith(ROOT)
        assert response.status_code == 200
        assert response.headers["content-security-policy"] == f"{CONTENT_SECURITY_POLICY}; frame-ancestors 'self'"
        waiting |= {link["href"] for link in Page(response.text).all("a")} - seen
    assert len(seen) == 6  # the overview, the monitor, one check and three retrainings


@pytest.mark.parametrize(
    ("info", "state"), [({"overdue_after": records.day(0)}, "Stale"), ({"crashed_on": records.day(2)}, "Crashed")]
)
@pytest.mark.parametrize("nights", [[], [records.night(0)]])
def test_a_monitor_that_stopped_checking_never_shows_as_ok(visit, store, info, state, nights):
    add_monitor(store, "orders", nights, **info)
    overview = text(visit("viewer").get(f"{ROOT}/"))
    lead = text(visit("viewer").get(ORDERS)).partition("History")[0]
    assert "1 of 1 monitor needs attention" in overview
    for shown in (overview, lead):
        assert state in shown
        assert "OK" not in shown


def test_the_overview_puts_a_hurt_model_before_a_quiet_monitor(visit, store):
    night = records.night(0)
    add_monitor(store, "orders", [night])
    add_monitor(store, "other", [replace(night, model=replace(night.model, fell=True))])
    overview = text(visit("viewer").get(f"{ROOT}/"))
    assert overview.index("model hurt") < overview.index("orders")


def test_older_nights_are_a_page_away(visit, store):
    add_monitor(store, "orders", [records.night(index) for index in range(61)])
    assert "2026-01-01 OK" not in text(visit("viewer").get(ORDERS))
    assert "2026-01-01 OK" in text(visit("viewer").get(f"{ORDERS}?back=1"))
    assert "Newer" in text(visit("viewer").get(f"{ORDERS}?back=9"))


@pytest.mark.parametrize("column", records.HOSTILE)
def test_an_editor_accepts_a_column_whatever_its_name(visit, store, column):
    history = add_monitor(store, "orders", records.history(column=column))
    before = Page(visit("editor").get(ORDERS).text)
    assert " ".join(column.split()) in before.text
    assert (before.tags.count("script"), before.tags.count("img")) == (1, 0)
    (form,), (box,) = before.all("form"), before.all("input")
    after = text(visit("editor").post(form["action"], data={box["name"]: box["value"]}, headers=OWN_PAGE))
    assert [(action.actor, action.column) for action in history.journal.all()] == [("editor", column)]
    assert "accepted as the new normal" in after
    assert "No monitor needs attention" in text(visit("viewer").get(f"{ROOT}/"))


def test_after_a_new_unit_is_accepted_the_page_says_that_the_champion_expects_the_old_one(visit, store):
    flag = Flag("price", Status.BROKEN, Change.RESCALED, "`price` is about 100 times its usual size")
    history = add_monitor(store, "orders", [records.night(0, Status.BROKEN, flags=(flag,))])
    checksum = history.artifacts.save_model(b"model", b"reference")
    history.models.add(ModelVersion(1, records.window(-1), checksum, 0.75, records.training(), {"price": 1.0}))
    actions.promote(history, 1, "driftline")
    after = text(visit("editor").post(f"{ORDERS}/accept", data=FORMS["accept"], headers=OWN_PAGE))
    assert "Version 1 learned price as it was before" in after
    assert "Nothing needs doing" not in after and "Not requested" not in after


def test_accepting_one_of_two_columns_leaves_the_other_open(visit, store):
    flags = tuple(Flag(name, Status.BROKEN, Change.EMPTIED, f"`{name}` is empty") for name in ("price", "age"))
    add_monitor(store, "orders", [records.night(0, Status.BROKEN, flags=flags)])
    after = text(visit("editor").post(f"{ORDERS}/accept", data=FORMS["accept"], headers=OWN_PAGE))
    assert "run driftline accept orders age." in after


def test_an_editor_promotes_rolls_back_and_releases(visit, orders):
    for action, champion, held in (("promote", 3, False), ("rollback", 1, True), ("release", 1, False)):
        after = text(visit("editor").post(f"{ORDERS}/{action}", data=FORMS[action], headers=OWN_PAGE))
        last = Journal.of(orders).actions[-1]
        assert (last.kind, last.actor) == (action, "editor")
        assert f"Version {champion} Champion" in after
        assert ("promotion is on hold" in after) == held


@pytest.mark.parametrize(
    ("user", "headers", "status"),
    [
        ("viewer", OWN_PAGE, 403),
        ("outsider", OWN_PAGE, 404),
        ("editor", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("editor", {"Sec-Fetch-Site": "same-site", "Origin": "http://testserver"}, 403),
        ("editor", {"Origin": "http://testserver:81"}, 403),
        ("editor", {"Origin": "null"}, 403),
        ("editor", {}, 403),
    ],
)
def test_only_an_editor_on_our_own_page_can_act(visit, orders, user, headers, status):
    before = orders.journal.all()
    for action, data in FORMS.items():
        assert visit(user).post(f"{ORDERS}/{action}", data=data, headers=headers).status_code == status
    assert orders.journal.all() == before


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://testserver"}, {"Origin": "http://airflow.example"}, {"Authorization": "Bearer editor"}],
)
def test_plain_http_a_proxy_and_a_script_can_act(visit, orders, headers, monkeypatch):
    monkeypatch.setenv("AIRFLOW__API__BASE_URL", "http://airflow.example/airflow")
    visit("editor").post(f"{ORDERS}/promote", data=FORMS["promote"], headers=headers)
    assert Journal.of(orders).champion == 3


def test_a_viewer_is_offered_no_form(visit, orders):
    assert "form" not in Page(visit("viewer").get(ORDERS).text).tags


@pytest.mark.parametrize(
    ("action", "data", "status", "message"),
    [
        ("accept", {}, 422, "Tick at least one column"),
        ("accept", {"column": digest("age")}, 409, "has changed since"),
        ("promote", {"version": 99}, 409, "has no version 99"),
        ("promote", {"version": "x"}, 422, "form"),
        ("release", {}, 409, "not on hold"),
    ],
)
def test_a_refused_action_says_why_and_changes_nothing(visit, orders, action, data, status, message):
    before = orders.journal.all()
    response = visit("editor").post(f"{ORDERS}/{action}", data=data, headers=OWN_PAGE)
    assert response.status_code == status
    assert message in Page(response.text).text
    assert orders.journal.all() == before


def test_a_history_that_cannot_be_opened_is_an_error_that_names_no_path(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLINE_DATABASE_URL", f"sqlite:///{tmp_path}")
    response = visit("viewer").get(f"{ROOT}/")
    assert response.status_code == 503
    assert str(tmp_path) not in response.text
