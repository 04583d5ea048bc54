"""The application that the plugin mounts in Airflow's API server."""

from functools import cache

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from driftline.airflow.web import forms, views
from driftline.airflow.web.access import current_visitor
from driftline.airflow.web.responses import error_page
from driftline.errors import DriftlineError
from driftline.store.history import Store


def create_app() -> FastAPI:
    # Airflow leaves a plugin's routes open to anyone, and FastAPI's documentation pages skip dependencies.
    app = FastAPI(dependencies=[Depends(current_visitor)], openapi_url=None, redirect_slashes=False)
    # Opened on first use, so that a database that is down fails a request and not the mount.
    app.state.open_store = cache(Store)
    app.include_router(views.router)
    app.include_router(forms.router)
    for kind in (HTTPException, RequestValidationError, DriftlineError):
        app.add_exception_handler(kind, error_page)
    return app
