"""Who may see and change what. A monitor has the permissions of its DAG."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.core_api.security import GetUserDep
from fastapi import Depends, HTTPException, Request

from driftline.airflow.compat import conf
from driftline.results.history import MonitorInfo
from driftline.store.history import History, Store


@dataclass(frozen=True)
class Visitor:
    user: BaseUser

    @property
    def name(self) -> str:
        return self.user.get_name()

    def dags(self, method: Literal["GET", "PUT"]) -> set[str]:
        """The DAGs that they may read or edit. A monitor with no DAG that Airflow knows is shown to nobody."""
        return get_auth_manager().get_authorized_dag_ids(user=self.user, method=method)


def current_visitor(user: GetUserDep) -> Visitor:
    return Visitor(user)


VisitorDep = Annotated[Visitor, Depends(current_visitor)]


def refuse_cross_site(request: Request) -> None:
    """A browser sends Airflow's cookie with other sites' forms too, but it also says where a form came from."""
    headers = request.headers
    if "sec-fetch-site" in headers:
        own = headers["sec-fetch-site"] == "same-origin"
    elif "origin" in headers:  # over plain HTTP, browsers send only this
        public = urlsplit(conf.get("api", "base_url", fallback="") or "")
        hosts = {headers.get("host"), public.netloc} - {None, ""}
        own = headers["origin"].partition("://")[2] in hosts
    else:  # no form can set this header
        own = headers.get("authorization", "").lower().startswith("bearer ")
    if not own:
        raise HTTPException(
            403,
            "This request did not come from Driftline's own page, so nothing was changed. "
            "If it did, set `[api] base_url` to the address at which people reach Airflow.",
        )


def open_store(request: Request) -> Store:
    return request.app.state.open_store()


StoreDep = Annotated[Store, Depends(open_store)]


def readable_monitor(name: str, visitor: VisitorDep, store: StoreDep) -> MonitorInfo:
    """One answer for a monitor that is missing and one that is forbidden, so that names do not leak."""
    readable = visitor.dags("GET")
    for info in store.monitors():
        if info.name == name and info.dag_id in readable:
            return info
    raise HTTPException(404, "No such monitor has run yet, or you may not read its DAG.")


ReadableDep = Annotated[MonitorInfo, Depends(readable_monitor)]


def editable_history(info: ReadableDep, visitor: VisitorDep, store: StoreDep) -> History:
    if info.dag_id not in visitor.dags("PUT"):
        raise HTTPException(403, f"This needs the right to edit the DAG `{info.dag_id}`. Nothing was changed.")
    return store.history(info.name)


EditableDep = Annotated[History, Depends(editable_history)]
