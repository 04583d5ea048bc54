import re
import shlex
from dataclasses import replace

import pytest

from driftline.report import formats
from driftline.report.wording import CHANGES, OUTCOMES, STATUSES, harm, next_step, night_step
from driftline.results.check import ROW_COUNT, Change, Status
from driftline.results.history import Outcome
from tests.report import records


def command(sentence):
    return shlex.split(re.search(r"`(driftline [^`]+)`", sentence)[1])


def test_every_state_has_words():
    assert (set(STATUSES), set(CHANGES), set(OUTCOMES)) == (set(Status), set(Change), set(Outcome))


@pytest.mark.parametrize("column", ["price", "unit price", "it's; $(true)", ROW_COUNT])
def test_the_accept_command_can_be_pasted_into_a_shell(column):
    assert command(next_step(Status.DRIFT, [column, column], "orders")) == ["driftline", "accept", "orders", column]


@pytest.mark.parametrize("columns", [list("abcd"), ["a\nb"], ["a`b"], ["--help"], []])
def test_the_accept_command_leaves_out_columns_that_would_not_paste(columns):
    assert command(next_step(Status.BROKEN, columns, "orders")) == ["driftline", "accept", "orders"]


@pytest.mark.parametrize("status", Status)
def test_a_bare_check_is_told_nothing_about_airflow(status):
    assert not re.search("driftline|DAG", next_step(status, ["price"], None))


def test_many_columns_are_counted():
    assert "`a`, `b` and 3 other columns" in next_step(Status.DRIFT, list("abcde"), None)


def test_a_quiet_night_with_faulty_labels_needs_care():
    assert night_step(records.night(0), "orders") == "Nothing needs doing."
    assert "labels" in night_step(records.night(0, label_fault="none came"), "orders")


def test_labels_from_before_a_change_do_not_clear_the_model():
    incident = records.incident()
    assert harm(records.night(34, Status.DRIFT), incident).startswith("Not known yet")
    assert harm(records.night(35, Status.DRIFT), incident).startswith("No sign")


def test_a_measured_fall_is_called_harm():
    night = records.night(0)
    assert harm(replace(night, model=replace(night.model, fell=True)), None).startswith("Yes")


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1e-5, "<0.1%"), (0.052, "5.2%"), (0.5, "50%"), (0.9999, ">99.9%"), (1, "100%")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert formats.percent(share) == text
