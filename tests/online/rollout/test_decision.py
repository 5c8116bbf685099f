import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from benchmarks.rollout_decisions import ending
from shiphold.errors import InputError
from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.analysis.journal import Journal
from shiphold.online.rollout.evidence.samples import Sample, Samples
from shiphold.online.rollout.report import report_now
from shiphold.online.rollout.server import look as look_now
from tests.online.rollout.making import GRADE, ROLLOUT, SHIPPED, write_rollout

BEGAN = datetime(2026, 1, 1, tzinfo=UTC)


def rate(mean, units=5000, **more):
    return Sample(units, mean, mean * (1 - mean), units, **more)


def timed(mean, units=5000, **more):
    return Sample(units, mean, 800**2, units, **more)


def graded(change):
    return Samples(difference=Sample(5000, change, 0.1, 5000))


class Given:
    def __init__(self, changes):
        self.questions = []
        self.by_metric = {
            "resolved": Samples(rate(0.8), rate(0.8)),
            "latency_ms": Samples(timed(1000), timed(1000)),
            GRADE: Samples(),
        } | changes

    def __call__(self, question):
        self.questions.append(question)
        return self.by_metric[question.metric.metric]


@pytest.fixture
def rollout(tmp_path):
    return write_rollout(tmp_path)


def look(rollout, step=1, hours=2, **changes):
    step, now = rollout.settings.steps[step], BEGAN + timedelta(hours=hours)
    return analyze(rollout, step, BEGAN, now, Given(changes))


def outcome(rollout, **options):
    decision = look(rollout, **options).decision
    return decision.action, decision.source, *sorted({reason.code for reason in decision.reasons})


ADVANCE, KILL = ("advance", "gateway", "within"), ("breach", "gateway", "metric")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ADVANCE),
        ({"hours": 0.9}, ("wait", None, "bake")),
        ({"resolved": Samples(rate(0.8), rate(0.9))}, ADVANCE),
        ({"resolved": Samples(rate(0.8), rate(0.77))}, ("wait", None, "open")),
        ({"resolved": Samples(rate(0.8), rate(0.7))}, KILL),
        ({"resolved": Samples(rate(0.8, 10**6), rate(0.78, 10**6))}, ADVANCE),
        ({"resolved": Samples(rate(0.9, 40), rate(0.1, 40)), "hours": 0.1}, KILL),
        ({"resolved": Samples(rate(0.1, 99), rate(0.9, 99))}, ("wait", None, "samples")),
        ({"latency_ms": Samples(timed(1000), timed(1400))}, KILL),
        ({"latency_ms": Samples(timed(1400), timed(1000))}, ADVANCE),
        ({"latency_ms": Samples()}, ("wait", None, "unmeasured")),
        ({"latency_ms": Samples(timed(1000, 3))}, ("wait", None, "unmeasured")),
        ({"latency_ms": Samples(timed(9), timed(9, clipped=300))}, ("wait", None, "unmeasured")),
        ({"latency_ms": Samples(timed(1000), timed(1000, 3500))}, ("breach", "gateway", "split")),
        ({"latency_ms": Samples(timed(1000))}, ("breach", "gateway", "split")),
        ({"latency_ms": Samples(timed(1000, 10**7), timed(1000, 10**7 - 10**5))}, ADVANCE),
        ({GRADE: graded(-0.2)}, ("breach", "eval", "metric")),
        ({GRADE: graded(-0.2), "resolved": Samples(rate(0.8), rate(0.7))}, KILL),
        ({GRADE: graded(0.3), "resolved": Samples()}, ("wait", None, "unmeasured")),
        ({GRADE: graded(0), "step": 0}, ("advance", "eval", "within")),
        ({GRADE: graded(-0.2), "step": 0}, ("breach", "eval", "metric")),
        ({"step": 0}, ("wait", None, "unmeasured")),
    ],
)
def test_the_decision(rollout, changes, expected):
    assert outcome(rollout, **changes) == expected


def test_a_counter_that_skips_its_zeros_proves_nothing(rollout):
    only_events = Samples(rate(1, 400, counters=400), rate(1, 440, counters=440))
    assert "Add 0" in look(rollout, resolved=only_events).decision.reasons[0].message


def test_grades_that_no_shadow_step_settled_are_waited_for(tmp_path):
    rollout = write_rollout(tmp_path, ROLLOUT.replace("- {name: shadow", "# "))
    assert outcome(rollout, step=0) == ("wait", None, "unmeasured")


def test_values_that_keep_changing_widen_the_interval(rollout):
    often = Sample(5000, 0.8, 0.16, 500_000)
    once, again = (
        look(rollout, **c).metrics[0].change for c in ({}, {"resolved": Samples(often, often)})
    )
    assert again.low < once.low < once.high < again.high


def test_named_users_are_compared_only_in_their_own_ring(tmp_path):
    for ring, left_out, splits in ("early", ("a", "b"), 2), ("staff", (), 0):
        rollout, given = (
            write_rollout(tmp_path, ROLLOUT.replace("ring: early", f"ring: {ring}")),
            Given({}),
        )
        found = analyze(rollout, rollout.step, BEGAN, BEGAN, given)
        assert (given.questions[0].left_out, len(found.splits)) == (left_out, splits)


def test_named_users_try_a_candidate_out_and_cannot_promote_it(tmp_path):
    text = ROLLOUT.replace("ring: early", "ring: staff")
    rollout, timely = write_rollout(tmp_path, text), Samples(timed(1000), timed(1000, 2))
    tried = {"resolved": Samples(rate(0.8), rate(0.5, 2)), "latency_ms": timely}
    assert outcome(rollout, **tried) == ("advance", "gateway", "open")
    assert outcome(rollout, **tried, hours=0.5) == ("wait", None, "bake")
    assert outcome(rollout, resolved=Samples(rate(0.8))) == ("wait", None, "unmeasured")
    assert outcome(rollout, resolved=Samples(rate(0.9), rate(0.1, 40))) == KILL
    with pytest.raises(InputError, match="named users cannot promote"):
        write_rollout(tmp_path, text.replace("  - {name: last", "# {name: last"))


@pytest.mark.parametrize(
    "scorecard",
    [
        None,
        "",
        "[]",
        {**SHIPPED, "verdict": "hold"},
        {**SHIPPED, "comparisons": []},
        {**SHIPPED, "schema": "x"},
    ],
)
def test_without_an_offline_ship_nothing_advances_and_a_breach_is_still_seen(rollout, scorecard):
    path = rollout.beside("scorecard.json")
    path.unlink()
    if scorecard is not None:
        path.write_text(scorecard if isinstance(scorecard, str) else json.dumps(scorecard))
    assert outcome(rollout) == ("wait", None, "offline")
    assert outcome(rollout, resolved=Samples(rate(0.8), rate(0.7))) == KILL


def test_the_offline_verdict_must_be_the_named_candidates(tmp_path):
    assert outcome(write_rollout(tmp_path, ROLLOUT + "candidate: next\n")) == ADVANCE
    assert outcome(write_rollout(tmp_path, ROLLOUT + "candidate: other\n"))[2] == "offline"


@pytest.mark.parametrize("kind", ["rare", "latency", "redrawn"])
def test_simulated_rollouts_end_rightly_when_looked_at_on_every_tick(kind):
    random = np.random.default_rng(0)
    assert not any(ending(kind, 0, random)[0] for _ in range(2))
    assert not any(any(ending(kind, 1, random)[1:]) for _ in range(2))
    assert ending(kind, 4, random)[0]


def test_with_no_controller_a_step_begins_once_and_again_when_it_is_come_back_to(tmp_path):
    starts = []
    for step in "half", "half", "last", "half":
        rollout = write_rollout(tmp_path, ROLLOUT.replace("step: half", f"step: {step}"))
        look_now(rollout.path, Given({}))
        starts.append(Journal(rollout).last(rollout.step).began)
    assert starts[0] == starts[1] < starts[2] < starts[3]


@pytest.mark.parametrize(("status", "exits"), [("complete", 0), ("paused", 4), ("rolled_back", 3)])
def test_a_step_that_has_ended_shows_its_last_look(tmp_path, status, exits):
    look_now((rollout := write_rollout(tmp_path)).path, Given({}))
    write_rollout(tmp_path, f"{ROLLOUT}status: {status}\n")
    look_now(rollout.path, Given({"resolved": Samples(rate(0.8, 10), rate(0.8))}))
    shown = report_now(rollout.path, None)
    assert (shown.exit_status(), shown.analysis.decision.action) == (exits, "wait")


def test_analyze_says_how_to_begin_a_step(rollout):
    with pytest.raises(InputError, match="--since"):
        report_now(rollout.path, None)


def test_the_journal_keeps_news_and_thins_the_rest(rollout):
    for hours in 0.99, 0.995, 1, 1.01, 1.5:
        Journal(rollout).add(look(rollout, hours=hours))
    assert Journal(rollout).looks() == [look(rollout, hours=hours) for hours in (0.99, 1, 1.5)]
