"""The pages."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from driftline.airflow.factory import retrain_dag_id
from driftline.airflow.web.access import ReadableDep, StoreDep, VisitorDep
from driftline.airflow.web.heat import heat_map
from driftline.airflow.web.responses import page, stored_report, to_monitor
from driftline.airflow.web.state import STATES, state_of
from driftline.api.advice import scoring_advice
from driftline.monitoring.actions import acceptable
from driftline.monitoring.incidents import find_incidents
from driftline.monitoring.journal import Journal
from driftline.monitoring.notices import check_report_name, retraining_report_name
from driftline.store.artifacts import digest
from driftline.store.overview import glances, journals

NIGHTS_A_PAGE = 60

router = APIRouter()


@router.get("/")
def overview(request: Request, visitor: VisitorDep, store: StoreDep) -> Response:
    readable = visitor.dags("GET")
    shown = [glance for glance in glances(store) if glance.info.dag_id in readable]
    # Only where there is something to accept can the journal change a monitor's state.
    troubled = [each.info.name for each in shown if each.latest and (each.latest.flags or each.latest.label_fault)]
    actions = journals(store, troubled)
    monitors = [
        (state_of(glance.info, glance.latest, Journal(tuple(actions.get(glance.info.name, ())))), glance)
        for glance in shown
    ]
    return page(request, "overview.html", monitors=sorted(monitors, key=lambda pair: pair[0].rank), labels=STATES)


@router.get("/monitors/{name}")
def monitor(
    request: Request, info: ReadableDep, visitor: VisitorDep, store: StoreDep, back: Annotated[int, Query(ge=0)] = 0
) -> Response:
    """`back` counts pages of nights into the past."""
    history = store.history(info.name)
    nights, journal = history.nights.all(), Journal.of(history)
    latest = nights[-1] if nights else None
    end = max(len(nights) - back * NIGHTS_A_PAGE, 0)
    shown = nights[max(end - NIGHTS_A_PAGE, 0) : end]
    can_edit = info.dag_id in visitor.dags("PUT")
    return page(
        request,
        "monitor.html",
        info=info,
        state=state_of(info, latest, journal, scoring_advice(history)),
        night=latest,
        nights=shown,
        back=back,
        has_older=end > NIGHTS_A_PAGE,
        heat=heat_map(shown),
        incidents=find_incidents(nights, journal),
        journal=journal,
        models=history.models.all(),
        retrainings=history.retrainings.all(),
        reports=set(history.artifacts.report_names()),
        check_report_name=check_report_name,
        retraining_report_name=retraining_report_name,
        can_edit=can_edit,
        acceptable={digest(column): column for column in acceptable(history)} if can_edit else {},
    )


@router.get("/monitors/{name}/reports/{report}")
def stored(request: Request, info: ReadableDep, store: StoreDep, report: str) -> Response:
    html = store.history(info.name).artifacts.report(report)
    if html is None:
        raise HTTPException(404, f"`{info.name}` has no such report. Its task may still be running.")
    return stored_report(request, html, info.name)


@router.get("/dags/{dag_id}")
def monitor_of_dag(request: Request, visitor: VisitorDep, store: StoreDep, dag_id: str) -> Response:
    readable = visitor.dags("GET")
    for info in store.monitors():
        if info.dag_id in readable and dag_id in (info.dag_id, retrain_dag_id(info.name)):
            return to_monitor(request, info.name)
    raise HTTPException(404, "This DAG has no monitor that has run yet, or you may not read it.")
