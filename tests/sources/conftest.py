from uuid import uuid4

import pytest
import sqlalchemy as sa

from driftline.sources.frame import FrameSource
from tests.sources.helpers import source
from tests.support.postgres import postgres_server

POSTGRES = pytest.param("postgres", marks=pytest.mark.services)


@pytest.fixture(scope="package")
def postgres():
    with postgres_server() as server:
        yield server


def new_database(kind, request, tmp_path):
    if kind == "sqlite":
        return f"sqlite:///{tmp_path}/{uuid4().hex}.db"
    # A session zone far from every other, which must change nothing.
    return request.getfixturevalue("postgres").create_database(uuid4().hex) + "?options=-c%20timezone%3DAsia/Tokyo"


@pytest.fixture(params=["sqlite", POSTGRES])
def database(request, tmp_path):
    """Runs statements in an empty database, and returns its URL."""
    url = new_database(request.param, request, tmp_path)

    def run(*statements):
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            for statement in statements:
                connection.execute(sa.text(statement.replace(":", r"\:")))
        return url

    return run


@pytest.fixture(params=["frame", "parquet", "csv", "csv.gz", "jsonl", "sqlite", POSTGRES])
def stored(request, tmp_path):
    """Stores a frame in each kind of source in turn, and opens it."""
    kind = request.param

    def store(frame, zone="UTC", time_column="ts"):
        path = tmp_path / f"rows.{kind}"
        if kind == "frame":
            return FrameSource(frame, time_column=time_column, timezone=zone)
        if kind in ("sqlite", "postgres"):
            url = new_database(kind, request, tmp_path)
            if kind == "sqlite":
                frame = frame.astype(dict.fromkeys(frame.select_dtypes("datetimetz"), str))
            frame.to_sql("rows", sa.create_engine(url, poolclass=sa.NullPool), index=False)
            return source(table="rows", url=url, zone=zone, time_column=time_column)
        if kind == "parquet":
            frame.to_parquet(path, row_group_size=500)
        elif kind == "jsonl":
            frame.to_json(path, orient="records", lines=True, date_format="iso")
        else:
            frame.to_csv(path, index=False)
        return source(path, zone, time_column)

    return store
