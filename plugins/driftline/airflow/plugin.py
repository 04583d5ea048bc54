"""The Airflow plugin: the pages, their menu entry and their tab on a DAG."""

from functools import cache

from airflow.plugins_manager import AirflowPlugin
from starlette.types import ASGIApp, Receive, Scope, Send

from driftline.airflow.addresses import PREFIX, page_path


@cache
def _application() -> ASGIApp:
    from driftline.airflow.web.app import create_app

    return create_app()


async def pages(scope: Scope, receive: Receive, send: Send) -> None:
    """Every Airflow process loads plugins, and only the API server should pay for importing the pages."""
    await _application()(scope, receive, send)


class DriftlinePlugin(AirflowPlugin):
    name = "driftline"
    fastapi_apps = [{"name": "Driftline", "url_prefix": PREFIX, "app": pages}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {"name": "Driftline", "destination": "nav", "url_route": "driftline", "href": page_path()},
        {"name": "Drift", "destination": "dag", "url_route": "drift", "href": page_path() + "dags/{DAG_ID}"},
    ]
