import gzip
from datetime import UTC, datetime

import pytest

from driftline.airflow.tasks import DataArrivalSensor
from driftline.config.loading import parse_monitor
from tests.airflow_.running import StubRun
from tests.support.shop import day, on_days, orders

FORMATS = {
    "parquet": lambda rows: rows.to_parquet(),
    "csv": lambda rows: rows.to_csv(index=False).encode(),
    "csv.gz": lambda rows: gzip.compress(rows.to_csv(index=False).encode()),
    "jsonl": lambda rows: rows.to_json(orient="records", lines=True, date_format="iso").encode(),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_half_written_file_means_keep_waiting(tmp_path, suffix):
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    frame, folder = orders(11), tmp_path / "orders"
    is_last_night = on_days(frame, 10)
    frame["ts"] += today - day(11)
    folder.mkdir()
    (folder / f"earlier.{suffix}").write_bytes(FORMATS[suffix](frame[~is_last_night]))
    monitor = parse_monitor({"name": "shop", "source": str(folder), "time_column": "ts", "wait_for_data": "2d"})
    sensor = DataArrivalSensor(task_id="wait", settings=monitor)

    def has_arrived(data):
        (folder / f"last.{suffix}").write_bytes(data)
        return sensor.poke(StubRun(logical_date=today).context)

    whole = FORMATS[suffix](frame[is_last_night])
    sizes = (0, 2, 20, 60, 100, 1000, len(whole) // 5, len(whole) - 40)
    assert [size for size in sizes if has_arrived(whole[:size])] == []
    assert has_arrived(whole)
