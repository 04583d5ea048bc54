import pandas as pd

from driftline.config.source import SourceConfig
from driftline.results.history import Window
from driftline.sources.open import open_source


def days(first, count=1, zone="UTC"):
    start = pd.Timestamp(first)
    return Window(*(time.tz_localize(zone).to_pydatetime() for time in (start, start + pd.Timedelta(days=count))))


def source(path=None, zone="UTC", time_column="ts", **settings):
    config = SourceConfig(path=path and str(path), **settings)
    return open_source(config, time_column=time_column, timezone=zone)


def read(opened, window, max_rows=10_000, **options):
    return opened.read(window, max_rows=max_rows, **options).frame


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content.to_parquet(path, row_group_size=500)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
