import pytest

from driftline.airflow.web.heat import MAX_ROWS, heat_map
from driftline.results.check import Status
from driftline.store.history import Store
from driftline.store.overview import RECENT_NIGHTS, glances, journals
from tests.report import records
from tests.support.postgres import postgres_server
from tests.web.filling import add_models, add_monitor


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.services)])
def database_url(request):
    if request.param == "sqlite":
        yield None
    else:
        with postgres_server() as server:
            yield server.create_database("history")


def test_a_glance_holds_each_monitors_own_newest_nights(database_url):
    nights = records.history()
    with Store(database_url) as store:
        add_models(add_monitor(store, "a", nights[::-1]))
        add_monitor(store, "b", nights[:2])
        add_monitor(store, "c", [])
        found = glances(store)
        assert [glance.info for glance in found] == store.monitors()
        assert journals(store, ["a", "c"]) == {"a": store.history("a").journal.all(), "c": []}
    assert [glance.latest for glance in found] == [nights[-1], nights[1], None]
    newest = tuple(night.status for night in nights[-RECENT_NIGHTS:])
    assert [glance.recent for glance in found] == [newest, (Status.OK, Status.OK), ()]


def test_the_heat_map_keeps_flagged_columns_above_many_warm_ones():
    warm = {f"column {index}": 0.9 for index in range(100)}
    rows = heat_map([records.night(0, scores=warm), records.night(1, Status.DRIFT, scores=warm)])
    assert len(rows) == MAX_ROWS
    assert [cell.flagged for cell in next(iter(rows.values()))] == [None, Status.DRIFT]
