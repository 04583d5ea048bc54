import pytest

from driftline.report.pages import embed, render_check, render_replay, render_retraining
from tests.report import records
from tests.report.browser import chromium

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_a_report_in_a_notebook_sorts_its_table_and_leaves_the_notebook_alone(browser):
    page = browser.new_page()
    page.set_content(f"<h1>Notebook</h1>{embed(render_check(records.check_result()))}")
    report = page.frame_locator("iframe")
    names = report.locator(".columns tbody td:first-child")
    orders = {"Column": ["age", "price", "region"], "Empty now": ["region", "age", "price"]}
    for heading, order in orders.items():
        report.get_by_role("button", name=heading).click()
        assert names.all_inner_texts() == order
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"


def test_the_policy_stops_a_script_that_is_not_ours(browser):
    page = browser.new_page()
    page.set_content(render_check(records.check_result()).replace("<main>", "<main><script>ran = 1</script>"))
    assert page.evaluate("window.ran") is None
    assert page.locator("th button").count() == 7


def test_long_names_fit_a_phone_without_javascript(browser):
    name = "long_name" * 40
    page = browser.new_page(viewport={"width": 360, "height": 700}, java_script_enabled=False)
    for html in (
        render_check(records.check_result(name, name), monitor=name, nights=records.history(column=name)),
        render_retraining(records.retraining(name), monitor=name),
        render_replay(records.replay(name)),
    ):
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("svg.plot").first.is_visible()
