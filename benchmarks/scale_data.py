"""Large seeded tables with no drift, as a date-partitioned Parquet folder or a PostgreSQL table.

python benchmarks/scale_data.py FOLDER ROWS
"""

import io
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
from pyarrow import csv

START = datetime(2026, 1, 1, tzinfo=UTC)
DAYS = 100

_SQL_TYPES = {"timestamp[us, tz=UTC]": "timestamptz", "int64": "bigint", "double": "float8", "string": "text"}


def daily_tables(rows: int, days: int = DAYS, seed: int = 0) -> Iterator[tuple[date, pa.Table]]:
    """Each day's rows by time: ts, label and 12 features, of which the label depends on four."""
    random, size = np.random.default_rng(seed), rows // days
    for day in (START + timedelta(days=number) for number in range(days)):
        micros = int(day.timestamp()) * 10**6 + np.sort(random.integers(0, 86_400 * 10**6, size))
        signals = random.normal(size=(6, size)).round(4)
        amount = random.lognormal(3, 1, size).round(2)
        channel = random.choice(3, size, p=[0.5, 0.3, 0.2])
        odds = np.exp(-3.5 + signals[0] - 0.5 * signals[1] + 0.3 * np.log1p(amount) + 0.4 * (channel == 2))
        columns = {
            "ts": pa.array(micros, pa.timestamp("us", "UTC")),
            "label": (random.random(size) < odds / (1 + odds)).astype(np.int64),
            **{f"signal_{number}": values for number, values in enumerate(signals)},
            "amount": amount,
            "age": random.integers(18, 90, size),
            "items": random.poisson(2, size),
            "score": pa.array(random.beta(2, 5, size).round(3), mask=random.random(size) < 0.05),
            "channel": pa.array(["web", "app", "store"]).take(channel),
            "country": pa.array(["US", "DE", "FR", "BR", "JP", "IN"]).take(random.integers(0, 6, size)),
        }
        yield day.date(), pa.table(columns)


def write_parquet(folder: Path, rows: int, days: int = DAYS) -> None:
    """Writes FOLDER/date=2026-01-01/part-0.parquet and so on."""
    for day, table in daily_tables(rows, days):
        partition = folder / f"date={day}"
        partition.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, partition / "part-0.parquet")


def fill_postgres(url: str, name: str, rows: int, days: int = DAYS) -> None:
    """Creates the table, with an index on ts as a production table has."""
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    name = engine.dialect.identifier_preparer.quote(name)
    with engine.connect() as connection, connection.connection.cursor() as cursor:
        for day, table in daily_tables(rows, days):
            if day == START.date():
                columns = ", ".join(f"{field.name} {_SQL_TYPES[str(field.type)]}" for field in table.schema)
                cursor.execute(f"CREATE TABLE {name} ({columns})")
            text = io.BytesIO()
            csv.write_csv(table, text)
            with cursor.copy(f"COPY {name} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(text.getvalue())
        cursor.execute(f"CREATE INDEX ON {name} (ts)")
        cursor.execute(f"VACUUM ANALYZE {name}")


if __name__ == "__main__":
    write_parquet(Path(sys.argv[1]), int(sys.argv[2]))
