"""Turns templates and errors into responses, each with the headers that confine it."""

import logging
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException

from driftline.errors import DriftlineError, StoreError
from driftline.report.rendering import CONTENT_SECURITY_POLICY, NAVIGATION_SLOT, create_environment

HEADERS = {
    # A meta tag cannot say who may frame a page.
    "Content-Security-Policy": f"{CONTENT_SECURITY_POLICY}; frame-ancestors 'self'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_environment = create_environment("driftline.airflow.web")
_log = logging.getLogger(__name__)


def root(request: Request) -> str:
    """The path at which these pages are mounted, with Airflow's own prefix if it has one."""
    return request.scope.get("root_path", "")


def page(request: Request, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_render(request, template, **values), status_code, HEADERS)


def stored_report(request: Request, html: str, monitor: str) -> HTMLResponse:
    """A frame has no back button, so the report gets links to the pages above it."""
    navigation = _render(request, "navigation.html", parent=monitor)
    return HTMLResponse(html.replace(NAVIGATION_SLOT, navigation, 1), headers=HEADERS)


def to_monitor(request: Request, monitor: str, section: str = "") -> RedirectResponse:
    return RedirectResponse(f"{root(request)}/monitors/{monitor}{section}", 303)


def error_page(request: Request, error: Exception) -> HTMLResponse:
    login = None
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, StoreError):
        # Its text names hosts and paths, which are not for everyone who can log in.
        _log.error("%s", error)
        status, message = 503, "Driftline cannot reach its history or its files. The API server's log says why."
    elif isinstance(error, DriftlineError):
        status, message = 409, str(error)
    else:
        status, message = 422, "This address or form is not one that Driftline's pages make."
    if status == 401:
        message = "Log in to Airflow to see this page."
        target = request.url.path if request.method == "GET" else f"{root(request)}/"
        login = f"{root(request).rpartition('/')[0]}/api/v2/auth/login?{urlencode({'next': target})}"
    parent = request.path_params.get("name", "")
    return page(request, "error.html", status, message=message, login=login, parent=parent)


def _render(request: Request, template: str, **values: Any) -> str:
    return _environment.get_template(template).render(root=root(request), **values)
