import shutil
import signal
from dataclasses import replace
from itertools import count
from multiprocessing import get_context

from driftline.monitoring.registry import registered
from driftline.store.outbox import Outbox
from tests.support import dying


def state(home):
    history = dying.open_shop(home).history
    kinds = (history.nights, history.retrainings, history.models, history.notices, history.screenings)
    return {
        "records": [kind.all() for kind in kinds],
        "journal": [replace(action, recorded=None) for action in history.journal.all()],
        "info": history.info(),
        "owed": Outbox(history).owed("log"),
        "files": sorted(path.relative_to(home) for path in (home / "artifacts").rglob("*")),
    }


def test_a_kill_at_any_write_of_a_check_and_a_promotion_is_mended_by_the_retry(tmp_path):
    dying.run_night(start := tmp_path / "start", 8)
    dying.run_night(unbroken := shutil.copytree(start, tmp_path / "unbroken"), 9)
    expected = state(unbroken)
    assert dying.open_shop(unbroken).told == ["promoted", "opened", "promoted"]

    processes = get_context("forkserver")
    processes.set_forkserver_preload(["tests.support.dying"])
    for write in count(1):
        home = shutil.copytree(start, tmp_path / str(write))
        process = processes.Process(target=dying.run_night_and_die, args=(home, 9, write))
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
        assert registered(dying.open_shop(home).history).model.columns  # a whole champion at every moment
        dying.run_night(home, 9)
        assert state(home) == expected, f"after a kill at write {write}"
    assert write > 20
