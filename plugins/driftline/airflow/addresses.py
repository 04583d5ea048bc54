"""Where the pages are, as seen from Airflow's UI and from outside it."""

from urllib.parse import urlsplit

from driftline.airflow.compat import conf

PREFIX = "/driftline"


def base_url() -> str:
    """Where people reach Airflow."""
    configured = (conf.get("api", "base_url", fallback="") or "").rstrip("/")
    return configured if "://" in configured else f"http://localhost:{conf.get('api', 'port')}{configured}"


def page_path(monitor: str | None = None, report: str | None = None) -> str:
    """The overview, a monitor's page or one of its reports, from the root of Airflow's host."""
    return urlsplit(page_url(monitor, report)).path


def page_url(monitor: str | None = None, report: str | None = None) -> str:
    path = "" if monitor is None else f"monitors/{monitor}" + (f"/reports/{report}" if report else "")
    return f"{base_url()}{PREFIX}/{path}"
