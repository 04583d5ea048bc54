import base64
import hashlib
import re
from dataclasses import replace
from html import unescape

import pytest

from driftline.report.pages import embed, render_check, render_replay, render_retraining
from driftline.report.rendering import CONTENT_SECURITY_POLICY, NAVIGATION_SLOT
from driftline.results.check import ROW_COUNT, Change, CheckResult, ColumnScore, Culprit, Extent, Status
from driftline.results.history import Decision, Flag, Outcome, Retraining
from driftline.results.replay import PolicyRun, ReplayResult
from tests.report import records
from tests.report.reading import Page


def every_report(name):
    result = records.check_result(name, f"{name}!")
    nights, incident = records.history(column=name), records.incident(name)
    return [
        render_check(result),
        render_check(result, monitor=name, nights=nights, incident=incident, segments={name: result}),
        render_retraining(records.retraining(name), monitor=name),
        render_replay(records.replay(name)),
    ]


def lead(html):
    return Page(html.partition("<h2>")[0]).text


def test_a_check_leads_with_verdict_culprits_next_step_start_and_harm():
    text = lead(
        render_check(records.check_result(), monitor="orders", nights=records.history(), incident=records.incident())
    )
    answers = ["Broken", "price rose.", "driftline accept orders price", "Since 2026-01-29", "Not known yet"]
    assert sorted(answers, key=text.index) == answers
    assert "Estimate, without labels ≈ 0.743 90% range 0.723 to 0.763" in text


def test_the_night_over_all_segments_leads_when_the_whole_table_is_ok():
    whole = replace(records.check_result(), status=Status.OK, summary="All is usual.", culprits=())
    flag = Flag("price", Status.BROKEN, Change.EMPTIED, "`price` is empty", segment="Norway")
    night = records.night(0, Status.BROKEN, flags=(flag,))
    html = render_check(whole, monitor="orders", nights=[night], segments={"Norway": records.check_result()})
    assert "price is empty. Segment: Norway" in lead(html)
    assert "All is usual" not in html
    assert "Reference against current" in html


def test_a_night_shows_its_label_fault_score_drift_age_and_decision():
    night = records.night(9, label_fault="half the labels are missing", decision=Decision(True, "it is out of date"))
    watch = replace(night.model, score_drift="the mean score doubled", out_of_date_since=records.day(3))
    text = lead(render_check(records.check_result(), monitor="orders", nights=[replace(night, model=watch)]))
    assert "Half the labels are missing." in text
    assert "The mean score doubled." in text
    assert "Out of date since 2026-01-04" in text
    assert "Requested. It is out of date." in text


@pytest.mark.parametrize("name", records.HOSTILE)
def test_names_stay_text(name):
    for html, plain in zip(every_report(name), every_report("plain"), strict=True):
        assert " ".join(name.split()) in Page(html).text
        assert set(Page(html).tags) == set(Page(plain).tags)
        assert html.count("<script") == html.count(NAVIGATION_SLOT) == 1


def test_reports_load_nothing_and_their_policy_allows_only_their_own_script():
    for html in every_report("price"):
        assert not re.search(r"src=|href=|url\(|@import|https?:", html)
        (script,) = re.findall(r"<script>(.*)</script>", html, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        assert f"default-src 'none'; script-src 'sha256-{digest}';" in CONTENT_SECURITY_POLICY
        assert f'content="{CONTENT_SECURITY_POLICY}"' in unescape(html)


@pytest.mark.parametrize("status", Status)
def test_a_check_with_no_figures_shows_none(status):
    culprits = (Culprit(ROW_COUNT, status, Change.ROW_COUNT, "no rows came"),) if status.alert else ()
    result = CheckResult(status, "The verdict.", Extent(10), Extent(0), culprits=culprits)
    night = records.night(0, status, auc=None, auc_threshold=None, model=None)
    for html in (render_check(result), render_check(result, monitor="orders", nights=[night])):
        assert "figure" not in Page(html).tags
        assert "None" not in Page(html).text
        assert "Current 0 rows" in Page(html).text


def test_columns_need_not_be_named_by_text():
    assert "('a', 1)" in Page(render_check(records.check_result(0, ("a", 1)))).text


def test_two_thousand_flagged_columns_are_all_listed_on_a_small_page():
    result = records.check_result()
    names = [f"feature_{index}" for index in range(2000)]
    culprits = tuple(replace(result.culprits[0], column=name, sentence=f"`{name}` rose") for name in names)
    scores = tuple(ColumnScore(name, "number", 2, 1 / 2000, True, 0, 0) for name in names)
    html = render_check(replace(result, culprits=culprits, columns=scores))
    assert len(html.encode()) < 400_000
    assert set(re.findall(r"(feature_\d+) rose", Page(html).text)) == set(names)
    assert len(lead(html)) < 1000


def test_a_retraining_shows_the_contest_and_how_to_undo_it():
    html = render_retraining(records.retraining(), monitor="orders")
    assert "Version 2 replaced version 1" in lead(html)
    assert "Challenger 0.780 test AUC Champion 0.740 test AUC Plain baseline 0.700" in lead(html)
    assert "driftline models rollback orders 1" in lead(html)
    assert "Said positive Said negative Positive 105 45 Negative 150 700" in Page(html).text


def test_a_first_model_is_shown_on_its_validation_rows():
    first = replace(records.retraining(), contest=None, champion_version=None, version=1, spans=())
    text = lead(render_retraining(first, monitor="orders"))
    assert "Version 1 became the first champion" in text
    assert "0.780 validation AUC" in text
    assert "rollback" not in text


@pytest.mark.parametrize("outcome", Outcome)
def test_an_attempt_with_no_training_gives_its_reason(outcome):
    text = lead(render_retraining(Retraining(records.window(0), "drift", outcome, "too few labels"), monitor="orders"))
    assert "Too few labels." in text
    assert "None" not in text


def test_a_replay_counts_what_would_have_happened():
    text = lead(render_replay(records.replay()))
    assert "Over 30 checks, this monitor would have opened 1 incident and sent 1 message." in text
    assert "Never retraining 0.733 0 retrainings" in text


@pytest.mark.parametrize("runs", [(), (PolicyRun("default", (), 0),)])
def test_an_empty_replay_says_so(runs):
    assert "Over 0 checks" in lead(render_replay(ReplayResult("orders", (), (), (), (), runs)))


def test_a_notebook_gets_the_whole_page_inside_a_frame():
    html = render_check(records.check_result(records.HOSTILE[2]))
    frame = Page(embed(html))
    assert frame.tags == ["iframe"]
    assert frame.attributes[0]["srcdoc"] == html
    assert frame.attributes[0]["sandbox"] == "allow-scripts"
