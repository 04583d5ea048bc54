"""What only databases have: their types, their names, users' queries and outages."""

import traceback
from types import SimpleNamespace

import pandas as pd
import pytest
import sqlalchemy as sa

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError, DataError, DriftlineError, SourceUnavailableError
from driftline.sources import base
from driftline.sources.open import open_source
from tests.sources.helpers import days, read, source
from tests.support.postgres import postgres_server

DAY = days("2026-01-01")
NOTES = (
    "CREATE TABLE notes (ts DATE, note TEXT)",
    "INSERT INTO notes VALUES ('2026-01-01', '50% :off;'), ('2026-01-01', 'x')",
)


def test_database_types_become_plain(database):
    url = database(
        "CREATE TABLE t (ts TIMESTAMPTZ, price NUMERIC(8, 2), due DATE, paid BOOLEAN, extra JSON, note TEXT)",
        """INSERT INTO t VALUES ('2026-01-01 09:00:00+09:00', 0.3, '2026-02-01', true, '{"a": [1]}', NULL),
        ('2026-01-01 23:59:59.9999+00:00', 2, NULL, NULL, NULL, NULL),
        ('2026-01-01 23:00:00-01:00', 0, NULL, NULL, NULL, '')""",
    )
    frame = read(source(table="t", url=url), DAY)
    assert list(frame.iloc[0, :5]) == [DAY.start, 0.3, pd.Timestamp("2026-02-01"), True, '{"a": [1]}']
    assert (len(frame), frame.paid.dtype, frame.note.dtype) == (2, "boolean", frame.extra.dtype)


def test_awkward_names_are_quoted(database):
    url = database(
        'CREATE TABLE "My Order" ("Created At" DATE, "select" INT, "a""b; %s :c" INT, position INT)',
        """INSERT INTO "My Order" VALUES ('2026-01-01', 1, 2, 3)""",
    )
    schema = "main" if url.startswith("sqlite") else "public"
    frame = read(source(table=f"{schema}.My Order", url=url, time_column="created at"), DAY, where={'a"b; %s :c': "2"})
    assert frame.iloc[0, 1:].to_dict() == {"select": 1, 'a"b; %s :c': 2, "position": 3}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM notes WHERE note LIKE '%:off;';",
        "-- it's a test\nSELECT * FROM notes WHERE note = '50% :off;' -- the rest?",
        "WITH n AS (SELECT * FROM notes) SELECT * FROM n /* :a; */ WHERE note <> 'x' ORDER BY 1 ; -- done\n",
    ],
)
def test_a_query_may_hold_colons_percent_signs_comments_and_a_semicolon(database, query):
    assert list(read(source(query=query, url=database(*NOTES)), DAY).note) == ["50% :off;"]


def test_a_sample_of_rows_with_one_time_does_not_depend_on_their_order_on_disk(database):
    rows = ", ".join(f"('2026-01-01', {number})" for number in range(500))
    url = database(
        "CREATE TABLE a (ts DATE, n INT)",
        f"INSERT INTO a VALUES {rows}",
        "CREATE TABLE b AS SELECT * FROM a ORDER BY -n",
    )
    first, second = (list(read(source(table=table, url=url), DAY, 50).n) for table in "ab")
    assert first == second
    assert min(first) < 100 < 400 < max(first)


def test_an_empty_table_is_an_empty_window_until_rows_come(database):
    opened = source(table="notes", url=database(NOTES[0]))
    assert (opened.count(DAY), opened.extent(), list(read(opened, DAY))) == (0, None, ["ts", "note"])
    database(NOTES[1])
    assert opened.count(DAY) == 2


def test_a_connection_id_is_resolved_on_first_use(database):
    engines = {}
    config, connections = SourceConfig(table="notes", conn_id="shop"), SimpleNamespace(engine=engines.__getitem__)
    opened = open_source(config, time_column="ts", timezone="UTC", connections=connections)
    engines["shop"] = sa.create_engine(database(*NOTES), poolclass=sa.NullPool)
    assert opened.count(DAY) == 2


def test_a_wrong_table_is_no_outage(database):
    with pytest.raises(DataError, match="table notez"):
        source(table="notez", url=database(*NOTES)).count(DAY)


def test_more_rows_than_the_limit_are_refused(database, monkeypatch):
    monkeypatch.setattr(base, "MAX_ROWS", 1)
    with pytest.raises(DataError, match="too many to hold"):
        read(source(table="notes", url=database(*NOTES)), DAY)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(DataError, match="does not exist"):
        source(table="t", url=f"sqlite:///{tmp_path}/no.db").count(DAY)
    assert not (tmp_path / "no.db").exists()


def shown(caught):
    error = caught.value
    assert isinstance(error, DriftlineError)
    return "".join(traceback.format_exception(type(error), error, None))


@pytest.mark.parametrize(
    "url", ["user:hunter2", "nosuch://user:hunter2@127.0.0.1/db", "nosuch://u:a@hunter2@127.0.0.1/db"]
)
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(ConfigError) as caught:
        source(table="t", url=url).count(DAY)
    assert "hunter2" not in shown(caught)


@pytest.mark.services
def test_postgres_casts_enums_and_uuid_keys_work(postgres):
    url, key = postgres.create_database("own_types"), "00000000-0000-0000-0000-00000000000a"
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql("CREATE TYPE mood AS ENUM ('up', 'down')")
    query = f"SELECT '2026-01-01'::date ts, 'up'::mood mood, '{key}'::uuid id, 'NaN'::numeric n, ARRAY[1] list"
    opened = source(query=query, url=url)
    frame = read(opened, DAY, where={"mood": "up"})
    assert (frame.id[0], frame.n.isna()[0], frame.list[0]) == (key, True, "[1]")
    assert list(opened.lookup("id", [key, "other"], ["mood"]).mood) == ["up"]


@pytest.mark.services
def test_an_outage_is_reported_without_the_password_and_passes():
    with postgres_server() as server:
        url = server.create_database("shop").replace("postgres@", "postgres:hunter2@")
        opened = source(query="SELECT DATE '2026-01-01' AS ts", url=url.replace("postgresql+psycopg", "postgres"))
        server.stop()
        with pytest.raises(SourceUnavailableError) as caught:
            opened.count(DAY)
        server.start()
        assert "hunter2" not in shown(caught)
        assert opened.count(DAY) == 1
