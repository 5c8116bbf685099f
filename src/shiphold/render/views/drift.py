"""Where drift stands, with its control chart."""

import math
from collections.abc import Iterator, Sequence

from shiphold.release.drift.report import Drift
from shiphold.release.drift.series import Check
from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Chart,
    Grid,
    Line,
    Panel,
    Row,
    Sheet,
    Statement,
    newest,
)
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent, points, some

_HEADER = ("check (UTC)", "version", "cases × rounds", "success", "change", "evidence", "state")
_EVIDENCE_SHOWN = (1e-2, 1e4)


def sheet(drift: Drift) -> Sheet:
    panels = [Panel(None, [*_standing(drift), *_differences(drift)])]
    if drift.checks:
        panels.append(Panel("Checks", [*_charts(drift), newest(10, _HEADER, _row, drift.checks)]))
    if drift.status == "alarm" and drift.fallen:
        panels.append(Panel("Cases that fell most", [_fallen(drift)]))
    panels.append(Panel("Reference", [*_reference(drift)]))
    facts = f"drift, {count(len(drift.checks), 'check')} since {drift.reference.at:%Y-%m-%d}"
    return Sheet(drift.suite, facts, panels)


def alarm(first: Check, repin: str) -> Statement:
    text = f"success has declined from the reference, as of {_when(first)}"
    step = f"roll back or fix the agent, or accept the decline. Then: {repin}"
    return Statement(f"{text}: {_change(first.change)} points", "ALARM", "bad", step)


def _standing(drift: Drift) -> Iterator[Statement]:
    check = drift.check
    if first := next((each for each in drift.checks if each.alarm), None):
        yield alarm(first, drift.repin)
    elif check is None:
        yield Statement("the checks start from this reference", "PINNED", "good")
    elif not check.gaps:
        text = f"no decline is established: {_change(check.change)} points in this check"
        yield Statement(text, "QUIET", "good")
    for gap in check.gaps if check else ():
        later = ", unless it is completed and given as --run" if check and check.run else ""
        yield Statement(
            f"{gap.message}. This adds no evidence{later}", "UNMEASURED", "open", gap.next
        )


def _differences(drift: Drift) -> Iterator[Statement]:
    if (check := drift.check) is None:
        return
    if change := _model_change(drift.reference.models, check):
        yield Statement(f"Since the reference, {change}.")
    if check.changes:
        yield Statement(f"Since the reference, {'; '.join(check.changes)}.")
    if check.unfinished:
        trials = count(check.cases * check.rounds, "trial")
        yield Statement(f"The agent did not finish {check.unfinished:,} of {trials}.")
    for fate, cases in check.left_out.items():
        yield Statement(f"Not compared: {count(len(cases), 'case')} {fate}: {some(cases)}.")


def _model_change(before: Sequence[str], check: Check) -> str | None:
    if not check.rounds or tuple(before) == check.models:
        return None
    then, now = (some(models) or "none reported" for models in (before, check.models))
    return f"the model id changed from {then} to {now}"


def _charts(drift: Drift) -> Iterator[Block]:
    labels, events = [*map(_when, drift.checks)], _events(drift)
    yield Chart(
        title="Success against the reference, in points, with each check's 95% interval",
        labels=labels,
        lines=[Line("change", [check.change for check in drift.checks])],
        unit="points",
        levels={"reference": 0, "its lower bound": -drift.reach.slack},
        events=events,
    )
    low, high = _EVIDENCE_SHOWN
    logs = (c.evidence and math.log10(min(max(c.evidence, low), high)) for c in drift.checks)
    yield Chart(
        title="Evidence of a decline, in powers of ten",
        labels=labels,
        lines=[Line("evidence", [*map(Estimate, logs)])],
        levels={f"alarm at {drift.alarm_at:g}": math.log10(drift.alarm_at)},
    )


def _events(drift: Drift) -> dict[int, str]:
    found, models, name, alarm = {}, drift.reference.models, drift.reference.name, False
    for place, check in enumerate(drift.checks):
        said = [
            f"{check.name} was released" if check.name != name else None,
            _model_change(models, check),
            "the alarm was raised" if check.alarm and not alarm else None,
        ]
        if any(said):
            found[place] = "; ".join(filter(None, said))
        models, name, alarm = check.models if check.rounds else models, check.name, check.alarm
    return found


def _row(check: Check) -> Row:
    if check.success_rate is None or check.evidence is None:
        return _when(check), check.name, *[UNKNOWN] * 4, "unmeasured"
    return (
        _when(check),
        check.name,
        f"{check.cases:,} × {check.rounds:,}",
        f"{check.success_rate:.1%}",
        _change(check.change),
        f"{check.evidence:.1f}" if check.evidence < 1000 else ">1,000",
        "alarm" if check.alarm else "quiet",
    )


def _fallen(drift: Drift) -> Grid:
    rows = [(f.case, f"{f.reference:.0%}", f"{f.now:.0%}") for f in drift.fallen]
    caption = "In the newest check. A single case has too few trials to prove a decline."
    return Grid([("case", "reference", "now"), *rows], caption)


def _reference(drift: Drift) -> Iterator[Statement]:
    pin, reach = drift.reference, drift.reach
    size = f"{count(pin.cases, 'case')} × {count(pin.rounds, 'round')}"
    yield Statement(
        f"{pin.name} succeeded in {pin.success_rate:.1%} of {size}. "
        f"Pinned by {pin.who}: {pin.reason}"
    )
    yield Statement(
        f"With {count(reach.rounds, 'round')} a check, one check catches "
        f"{_decline(reach.in_one_check)} and ten catch {_decline(reach.in_ten_checks)}, four times "
        f"in five. A decline within {reach.slack * 100:.1f} points is lost in noise."
    )
    yield Statement(
        f"The alarm is raised when the evidence reaches {drift.alarm_at:g}. An unchanged agent "
        f"raises it with a chance of at most {percent(drift.false_alarm_rate)}, over any number "
        "of checks."
    )
    yield Statement(f"The reference and the evidence are in {drift.log}. Commit it each time.")


def _decline(size: float | None) -> str:
    return f"a decline of {size * 100:.1f} points" if size else "no decline"


def _change(change: Estimate) -> str:
    value, low, high = (points(x or 0) for x in (change.value, change.low, change.high))
    return f"{value} ({low} to {high})"


def _when(check: Check) -> str:
    return f"{check.at:%Y-%m-%d %H:%M}"
