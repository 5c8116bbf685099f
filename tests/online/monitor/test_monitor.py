import random
from datetime import datetime
from pathlib import Path

import pytest

from shiphold.online.judges import Judging
from shiphold.online.monitor.periods import Window
from shiphold.online.monitor.report import monitor
from tests.judges.bench import chat, ruling
from tests.online.shadow.pairs import write

SUITE, LAST = Path("suite.yaml"), "2027-01-16"


@pytest.fixture(autouse=True)
def _suite(project):
    project.write(SUITE, {"suite": "support"})


def traffic(change=lambda row: [row], days=16, a_day=30, lasts=1):
    """Simulated. `change` makes the rows of the last days."""
    dice = random.Random(3)
    for day in range(1, days + 1):
        for n in range(a_day):
            row = {
                "id": f"{day}-{n}",
                "session_id": f"{day}-{n}",
                "timestamp": f"2027-01-{day:02}T10:{n:02}:00Z",
                "input": f"Where is my order {day}{n} now?",
                "output": "On its way.",
                "category": ["orders", "refunds"][n % 3 == 0],
                "model": "small-1",
                "latency_ms": dice.lognormvariate(7, 0.3),
                "tokens_output": dice.randint(40, 60),
                "score": {"accepted": float(n % 10 > 0), "stars": 5 - n % 2},
                "cost_usd": dice.uniform(0.01, 0.02),
            }
            yield from change(row) if day > days - lasts else [row]


def watched(rows, sample=0, **window):
    return monitor(SUITE, [write(rows, "traces.jsonl")], Window(**window), Judging(sample=sample))


def alarms(result):
    return {c.name for c in result.charts if c.alarms()}


def then(said):
    """The next message of the session comes first in the file."""
    later = {"timestamp": f"{LAST}T11:00:00Z"}
    return lambda row: [row | later | {"input": said or row["input"].lower()}, row]


def test_steady_traffic_raises_no_alarm_and_what_is_not_recorded_has_no_chart():
    result = watched(traffic())
    assert (result.exit_status(), result.reference, result.watched) == (0, 8, 8)
    assert {"errors", "re_asks", "tool_calls"}.isdisjoint(chart.name for chart in result.charts)


@pytest.mark.parametrize(
    ("change", "charts"),
    [
        (lambda row: [row | {"output": ""}], {"unanswered"}),
        (lambda row: [row | {"latency_ms": 5000}], {"first_reply_ms"}),
        (lambda row: [row | {"tokens_output": 10, "cost_usd": 0.1}], {"tokens", "cost_usd"}),
        (lambda row: [row | {"tool_calls": ["find"] * 3}], {"tool_calls"}),
        (lambda row: [row | {"category": "refunds"}], {"category orders", "category refunds"}),
        (
            lambda row: [row | {"score": {"accepted": 0, "stars": 1}}],
            {"score accepted", "score stars"},
        ),
        (then(None), {"re_asks"}),
        (then("No, that’s wrong."), {"corrections"}),  # noqa: RUF001
        (then("No thanks, all is well."), set()),
    ],
)
def test_a_change_raises_an_alarm_on_its_own_chart(change, charts):
    result = watched(traffic(change))
    assert (alarms(result), result.exit_status()) == (charts, 3 if charts else 0)


def test_a_change_too_small_for_any_one_day_is_caught_when_it_lasts(project):
    def slower(row):
        return [row | {"latency_ms": row["latency_ms"] * 1.3}]

    assert alarms(watched(traffic(slower))) == set()
    write(traffic(slower, lasts=8), "t.jsonl")
    ran = project.shiphold("monitor", SUITE, "t.jsonl", "--last", 1)
    assert ran.status == 3
    assert "first reply, ms: out of its limits over the days since 2027-01-09" in ran.stdout


def test_an_outage_that_is_over_raises_no_alarm_on_later_days():
    rows = (row | {"output": ""} if row["id"][:3] == "15-" else row for row in traffic())
    assert watched(rows, last=1).exit_status() == 0


def test_a_new_model_is_named_though_it_answered_once(project):
    write(traffic(lambda row: [row | {"model": "<b>2"} if row["id"] == "16-4" else row]), "t.jsonl")
    ran = project.shiphold("monitor", SUITE, "t.jsonl", "--html", "charts.html")
    assert ran.status == 3
    assert f"the model <b>2 is new since {LAST}" in ran.stdout
    assert "&lt;b&gt;2" in Path("charts.html").read_text()


def test_a_thin_day_has_wider_limits_and_the_thinnest_has_none():
    def last(sessions):
        rows = traffic(lambda row: [row] * (int(row["id"][3:]) < sessions))
        return watched(rows).charts[0].dots[-1]

    assert last(6).high > last(30).high
    assert (last(2).value, last(2).high) == (0, None)


def test_a_time_of_zero_is_left_out_of_the_geometric_mean():
    rows = (row | {"latency_ms": 0} if row["id"].endswith("-0") else row for row in traffic())
    assert watched(rows).exit_status() == 0


def test_a_signal_that_is_no_longer_recorded_is_not_steady():
    result = watched(traffic(lambda row: [row | {"cost_usd": None}]))
    assert result.exit_status() == 4
    assert "no longer record cost_usd" in result.unmeasured[0]


def test_a_last_period_that_has_just_begun_is_named_as_the_cause():
    rows = traffic(lambda row: [row] * (row["id"] == "16-0"))
    assert "--last" in watched(rows, last=1).unmeasured[0]


def test_an_old_alarm_is_left_behind_by_watching_the_last_periods():
    rows = [row | {"output": ""} if row["id"].startswith("10-") else row for row in traffic()]
    assert (watched(rows).alarm, watched(rows, last=3).alarm) == (True, False)
    assert watched(rows, since=datetime(2027, 1, 11)).exit_status() == 0


@pytest.mark.parametrize(
    "rows", [[], traffic(days=4), traffic(a_day=2), [{"input": "Hi", "output": "Hello"}]]
)
def test_too_little_traffic_is_unmeasured(rows):
    assert watched(rows).exit_status() == 4


def test_a_seeded_sample_is_judged_once_and_a_judge_error_is_unmeasured(project, server):
    checks = [{"judge": {"question": "Is it polite?"}, "name": "polite"}]
    project.write(SUITE, {"judge": server.backend(), "checks": checks, "max_attempts": 1})
    server.respond = lambda body: [chat(ruling("no" if "Go away" in str(body) else "yes"))]
    rows = list(traffic(lambda row: [row | {"output": "Go away."}], days=7))
    assert (alarms(watched(rows, sample=6)), len(server.received)) == ({"polite"}, 42)
    assert watched(rows[::-1], sample=6).judges["polite"].calls == 0
    server.respond = lambda _: [chat("Hm.")]
    assert watched(traffic(days=7), sample=6).exit_status() == 4
