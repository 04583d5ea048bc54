"""A night that is killed at its n-th write. It stands here so that a fresh process can import it."""

import os
import signal
from itertools import count
from pathlib import Path

from sqlalchemy import Engine, event

from driftline.monitoring.delivery import deliver
from driftline.monitoring.reporting import write_check_report, write_retraining_report
from driftline.store.history import Store
from tests.support.shop import Shop, orders

TABLE = orders(9, rows_a_day=500, new_world_from=8)


def open_shop(home):
    return Shop(TABLE, store=Store(f"sqlite:///{home}/history.db", f"{home}/artifacts"), reference={"windows": 6})


def run_night(home, number):
    shop = open_shop(home)
    window = shop.night(number).window
    write_check_report(shop.history, window)
    write_retraining_report(shop.history, window)
    deliver(shop.history, {"log": lambda notice: None}, "task")


def run_night_and_die(home, number, fatal_write):
    """A write is a statement that changes a table, the commit after it, or either side of a file's renaming."""
    writes, rename = count(1), Path.replace

    def write():
        if next(writes) == fatal_write:
            os.kill(os.getpid(), signal.SIGKILL)

    @event.listens_for(Engine, "after_cursor_execute")
    def after_statement(connection, cursor, statement, *_):
        # Taking the monitor's lock changes nothing.
        if statement.startswith(("INSERT", "UPDATE", "DELETE")) and "INTO driftline_monitors" not in statement:
            write()

    def renaming(path, target):
        write()
        rename(path, target)
        write()

    Path.replace = renaming
    run_night(home, number)
