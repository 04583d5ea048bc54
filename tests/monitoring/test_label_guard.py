import pytest

from driftline.monitoring.actions import LABELS
from driftline.monitoring.journal import Journal
from driftline.monitoring.label_guard import faulty_windows, label_fault
from driftline.results.history import Action, ActionKind, LabelCount, Window
from tests.support.shop import day


def counts(positives, labelled=1000):
    return [LabelCount(Window(day(i), day(i + 1)), 1000, labelled, count) for i, count in enumerate(positives)]


@pytest.mark.parametrize(
    ("usual", "positives", "labelled", "faulty"),
    [
        ([290, 300, 310, 305], 400, 1000, False),
        ([290, 300, 310, 305], 700, 1000, True),  # flipped
        ([290, 300, 310, 305], 0, 1000, True),
        ([290, 300, 310, 305], 90, 300, True),
        ([10, 50, 200, 30], 500, 1000, False),  # a storm, on a table that has them
        ([1, 3, 0, 2], 0, 1000, False),
    ],
)
def test_only_what_looks_like_a_fault_of_the_feed_is_one(usual, positives, labelled, faulty):
    assert bool(label_fault(counts([positives], labelled)[0], counts(usual))) == faulty


def test_a_lasting_change_is_taken_as_real_only_where_nobody_could_have_accepted_it():
    history = counts([30] * 10 + [450] * 10)
    assert faulty_windows(history, Journal(()), watched_from=day(20)) == []
    assert len(faulty_windows(history, Journal(()), watched_from=day(5))) == 10
    assert len(faulty_windows(counts([30] * 10 + [0] * 10), Journal(()), watched_from=day(20))) == 10


def test_a_class_that_appears_late_is_no_fault():
    assert faulty_windows(counts([0] * 5 + [300] * 3), Journal(()), watched_from=day(0)) == []


def test_an_accept_of_a_few_hours_frees_the_days_after_it():
    accept = Action(ActionKind.ACCEPT, "ada", day(5.25), day(6), column=LABELS, through=day(5.5))
    assert faulty_windows(counts([30] * 5 + [450] * 5), Journal((accept,)), watched_from=day(0)) == []
