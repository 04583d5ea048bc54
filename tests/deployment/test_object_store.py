from collections import Counter

import pytest

import driftline
from driftline.errors import ModelError
from driftline.monitoring.reporting import write_check_report, write_retraining_report
from driftline.store.history import Store
from tests.support.s3 import s3_server
from tests.support.shop import Shop, orders

pytestmark = pytest.mark.services


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """The artifact store, as a file system and its root there."""
    with s3_server() as s3:
        url = s3.create_bucket(f"artifacts-{tmp_path.name.replace('_', '-')}") + "/driftline"
        monkeypatch.setenv("DRIFTLINE_ARTIFACTS_URL", url)
        yield s3.filesystem(), url


def listing(files, url):
    files.invalidate_cache()
    return files.find(url)


def test_a_monitor_lives_in_an_object_store_as_it_does_on_disk(bucket, driftline_home, tmp_path):
    (files, url), frame = bucket, orders(33)
    shop = Shop(frame)
    on_disk = Shop(frame, store=Store(f"sqlite:///{tmp_path}/other.db", str(tmp_path / "other")))
    assert shop.nights(31, 33) == on_disk.nights(31, 33)
    assert shop.champion == 1

    reports = [write(shop.history, shop.window(31)) for write in (write_check_report, write_retraining_report)]
    assert all(report.startswith(f"{url}/shop/reports/") and b"</html>" in files.cat(report) for report in reports)
    assert len(shop.history.artifacts.report_names()) == 2
    kinds = Counter(path.split("/")[-2] for path in listing(files, url))
    assert kinds.keys() == {"checks", "models", "reports", "samples"}
    assert kinds["samples"] == 1 + shop.monitor.reference.windows  # older ones have been deleted
    assert not (driftline_home / "artifacts").exists()

    scores = driftline.load_champion("shop").predict_proba(frame)[:, 1]
    assert scores[frame["label"] == 1].mean() > scores[frame["label"] == 0].mean() + 0.1

    files.pipe(files.glob(f"{url}/shop/models/*.model")[0], b"damaged")
    with pytest.raises(ModelError, match="does not match its checksum"):
        driftline.load_champion("shop")


def test_erasing_a_monitor_spares_one_whose_name_begins_alike(bucket):
    files, url = bucket
    shop, other = (Shop(orders(8).drop(columns="label"), name=name) for name in ("shop", "shop-2"))
    other.night(8)
    others_files = listing(files, url)
    shop.night(8)
    assert len(listing(files, url)) == 2 * len(others_files) > 0
    shop.history.erase()
    assert listing(files, url) == others_files
