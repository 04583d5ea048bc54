"""The actions. Each needs the right to edit the monitor's DAG, and goes into the journal with the user's name."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from driftline.airflow.web.access import EditableDep, VisitorDep, refuse_cross_site
from driftline.airflow.web.responses import to_monitor
from driftline.monitoring import actions
from driftline.store.artifacts import digest

Version = Annotated[int, Form()]

router = APIRouter(prefix="/monitors/{name}", dependencies=[Depends(refuse_cross_site)])


@router.post("/accept")
def accept(
    request: Request, history: EditableDep, visitor: VisitorDep, column: Annotated[list[str] | None, Form()] = None
) -> Response:
    """Columns come as digests, since a form would rewrite the line breaks in a name."""
    if not column:
        raise HTTPException(422, "Tick at least one column. Nothing was changed.")
    flagged = {digest(name): name for name in actions.acceptable(history)}
    if not flagged.keys() >= set(column):
        raise HTTPException(409, "What is flagged has changed since you opened the page. Nothing was accepted.")
    actions.accept(history, [flagged[key] for key in column], visitor.name)
    return to_monitor(request, history.name)


@router.post("/promote")
def promote(request: Request, history: EditableDep, visitor: VisitorDep, version: Version) -> Response:
    actions.promote(history, version, visitor.name)
    return to_monitor(request, history.name, "#models")


@router.post("/rollback")
def rollback(request: Request, history: EditableDep, visitor: VisitorDep, version: Version) -> Response:
    actions.rollback(history, version, visitor.name)
    return to_monitor(request, history.name, "#models")


@router.post("/release")
def release(request: Request, history: EditableDep, visitor: VisitorDep) -> Response:
    actions.release(history, visitor.name)
    return to_monitor(request, history.name, "#models")
