"""The pages in a real Airflow, under a path prefix and with rights for single DAGs."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from driftline.airflow.instance import COMPONENTS
from driftline.monitoring.journal import Journal
from driftline.store.history import Store
from tests.report import records
from tests.report.browser import chromium
from tests.support.airflow import FAB, PASSWORD, running_airflow
from tests.support.postgres import free_port
from tests.web.filling import add_models, add_monitor

pytestmark = pytest.mark.services

DAGS = """
from airflow.sdk import DAG

orders = DAG("orders_dag")
other = DAG("other_dag", access_control={"Team": {"can_read", "can_edit"}})
"""
# Airflow shows plugins' menu entries only to those who may read plugins, which Op may.
USERS = {"editor": "Op", "viewer": "Viewer", "outsider": "Team"}
ORDERS = "/driftline/monitors/orders"
REPORT = f"{ORDERS}/reports/check-20260131T000000Z"
PAGES = [ORDERS, REPORT, "/driftline/dags/orders_dag"]
ACTIONS = [f"{ORDERS}/{action}" for action in ("accept", "promote", "rollback", "release")]
PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with Store(f"sqlite:///{folder}/history.db", str(folder)) as store:
        add_models(add_monitor(store, "orders", records.history()))
        add_models(add_monitor(store, "other", [records.night(0)]))
        yield store


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, store):
    port = free_port()
    url = f"http://127.0.0.1:{port}/airflow"
    settings = FAB | {
        "AIRFLOW__API__BASE_URL": url,
        "DRIFTLINE_DATABASE_URL": str(store.database.url),
        "DRIFTLINE_ARTIFACTS_URL": store.artifacts_url,
    }
    folder, components = tmp_path_factory.mktemp("airflow"), {"api-server": COMPONENTS["api-server"]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.support.airflow.free_port", lambda: port)
        with running_airflow(
            folder, dags={"dags.py": DAGS}, settings=settings, users=USERS, components=components
        ) as airflow:
            airflow.url = url
            airflow.run("dags", "reserialize")
            yield airflow


@pytest.fixture(scope="module")
def page(airflow):
    """An editor's browser, which followed an alert's link through the login."""
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        assert page.goto(airflow.url + REPORT).status == 401
        page.get_by_role("link", name="Log in").click()
        page.fill("#username", "editor")
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(airflow.url + REPORT)
        yield page


def test_anonymous_requests_get_401(airflow):
    assert {airflow.request("GET", path, None).status_code for path in ["/driftline/", *PAGES]} == {401}
    assert {airflow.request("POST", path, None).status_code for path in ACTIONS} == {401}


def test_rights_on_one_dag_reach_only_its_monitor(airflow, store):
    overview = airflow.request("GET", "/driftline/", "outsider").text
    assert re.findall(r"/monitors/(\w+)", overview) == ["other"]
    detours = [REPORT.replace("orders", "other"), REPORT.replace("orders", "other/reports/..%2F..%2Forders")]
    assert {airflow.request("GET", path, "outsider").status_code for path in [*PAGES, *detours]} == {404}
    assert {airflow.request("POST", path, "outsider").status_code for path in ACTIONS} == {404}
    airflow.request("POST", "/driftline/monitors/other/promote", "outsider", data={"version": 3})
    assert store.history("other").journal.latest().actor == "outsider"


def test_a_viewer_reads_but_cannot_act(airflow):
    assert {airflow.request("GET", path, "viewer", follow_redirects=True).status_code for path in PAGES} == {200}
    assert {airflow.request("POST", path, "viewer", data={"version": 3}).status_code for path in ACTIONS} == {403}


def test_a_form_on_another_origin_cannot_act(airflow, page, store, tmp_path):
    """Another port of the same host, so the browser does send Airflow's cookie along."""
    form = f'<form method="post" action="{airflow.url}{ORDERS}/promote"><button name="version" value="3">Go</button>'
    (tmp_path / "index.html").write_text(form)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    page.get_by_role("button").click()
    expect(page.locator("main")).to_contain_text("did not come from Driftline's own page", timeout=PATIENCE)
    assert Journal.of(store.history("orders")).champion == 2


def test_an_editor_goes_from_the_menu_to_a_report_and_accepts_the_change(airflow, page, store):
    page.goto(airflow.url + "/")
    page.get_by_role("link", name="Driftline").click()
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="orders").click()
    frame.get_by_role("link", name="Open the report").click()
    frame.get_by_role("button", name="Column").click()
    assert frame.locator(".columns td").first.inner_text() == "age"
    frame.get_by_role("link", name="orders").click()
    frame.get_by_text("Accept the change as normal").click()
    frame.get_by_role("button", name="Accept").click()
    expect(frame.locator("h1")).to_contain_text("accepted as the new normal", timeout=PATIENCE)
    action = store.history("orders").journal.latest()
    assert (action.kind, action.column, action.actor) == ("accept", "price", "editor")


def test_a_dags_tab_shows_its_monitor(airflow, page):
    page.goto(airflow.url + "/dags/other_dag/plugin/drift")
    expect(page.frame_locator("iframe").locator(".masthead")).to_contain_text("other", timeout=PATIENCE)
