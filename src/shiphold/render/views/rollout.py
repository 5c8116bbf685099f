"""The online panels: the decision, each metric against its margin, the split and the steps."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from shiphold.online.rollout.analysis.decision import interval, signed
from shiphold.online.rollout.analysis.results import Analysis, MetricResult, Split
from shiphold.online.rollout.evidence.samples import Sample
from shiphold.online.rollout.report import Report, StepState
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
    Tone,
)
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent

if TYPE_CHECKING:
    from shiphold.online.rollout.simulation import Rehearsal

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("advance", "complete"), "good"),
    **dict.fromkeys(("wait", "paused"), "open"),
    **dict.fromkeys(("breach", "killed", "rolled_back"), "bad"),
}
_MARGINS_SHOWN = 4
_NEW_UNITS = "Each unit is a new user or session. One that returns does not count again."


def sheet(report: Report) -> Sheet:
    now = report.analysis
    facts = f"{report.status}, step {now.step} since {now.began:%Y-%m-%d %H:%M %Z}"
    return Sheet(now.rollout, facts, [Panel(None, [*_standing(report)]), *_panels(report)])


def _standing(report: Report) -> Iterator[Statement]:
    """After a kill, the last analysis may well say to advance."""
    lead, *reasons = _decision(now := report.analysis)
    if report.status != "running":
        text = f"the last analysis, at {_when(now)}, said {now.decision.action}: {lead.text}"
        word = report.status.replace("_", " ").upper()
        lead = Statement(text, word, _TONES[report.status])
    yield from (lead, *reasons)


def rehearsal_sheet(rehearsal: "Rehearsal") -> Sheet:
    traffic, first = rehearsal.traffic, rehearsal.first_run
    given = "as below" if any(traffic.changes.values()) else "unchanged"
    endings = [
        (which, e.outcome, e.step, percent(e.runs / rehearsal.runs), f"{e.median_hours:,.1f}")
        for which, found in ((given, rehearsal.endings), ("2 margins worse", rehearsal.if_worse))
        for e in found
    ]
    truth = [(name, f"{traffic.means[name]:g}", signed(by)) for name, by in traffic.changes.items()]
    overview: list[Block] = [
        Grid([("candidate", "ending", "at step", "runs", "median hours"), *endings], _NEW_UNITS),
        *_stalls(rehearsal),
        Grid([("simulated", "baseline", "change"), *truth], "Set them with --mean and --change."),
    ]
    facts = f"{count(rehearsal.runs, 'simulated run')}, {traffic.units_per_hour:,} units an hour"
    ending = Panel("The first run", [*_decision(first.analysis)])
    return Sheet(first.analysis.rollout, facts, [Panel(None, overview), ending, *_panels(first)])


def _stalls(rehearsal: "Rehearsal") -> Iterator[Statement]:
    if stalled := sum(each.runs for each in rehearsal.endings if each.outcome == "undecided"):
        share = percent(stalled / rehearsal.runs)
        advice = "Widen the margin, narrow `min` and `max`, or bring that step's split nearer 50%."
        yield Statement(f"in {share} of runs. {advice}", "TOO LITTLE TRAFFIC", "open")


def findings(now: Analysis) -> list[Block]:
    """One look, without charts."""
    splits = [_splits(now.splits)] if now.splits else []
    return [*_decision(now), *_metrics(now.metrics), *splits]


def _decision(now: Analysis) -> Iterator[Statement]:
    decision = now.decision
    basis = f"on {decision.source} evidence" if decision.source else "the step is not settled"
    yield Statement(basis, decision.action.upper(), _TONES[decision.action])
    yield from (Statement(f"{reason.message}.") for reason in decision.reasons)


def _panels(report: Report) -> Iterator[Panel]:
    now = report.analysis
    looks = [*report.earlier, now]
    yield Panel("Metrics", [*_metrics(now.metrics), *(_chart(m, looks) for m in now.metrics)])
    if now.splits:
        of_step = [look for look in looks if look.began == now.began and look.splits]
        yield Panel("Split", [_splits(now.splits), _shares(of_step)])
    header = ("step", "kind", "candidate gets", "bake", "samples", "state")
    yield Panel("Steps", [Grid([header, *(_step(each, now) for each in report.steps)])])


def _metrics(results: Sequence[MetricResult]) -> Iterator[Block]:
    header = ("metric", "change", "margin", "standing")
    yield Grid([header, *map(_change, results)], "The intervals hold however often you look.")
    means = [(r.metric, _mean(r.samples.baseline), _mean(r.samples.candidate)) for r in results]
    caption = "Each user or session counts once."
    yield Grid([("mean of", "baseline (n)", "candidate (n)"), *means], caption)
    for result in results:
        yield from _notes(result)


def _change(result: MetricResult) -> Row:
    said = UNKNOWN if result.change.value is None else interval(result.change)
    return result.metric, said, signed(result.limit), result.standing


def _mean(sample: Sample | None) -> str:
    if sample is None:
        return UNKNOWN
    return f"{sample.mean:{',.0f' if abs(sample.mean) >= 100 else '.3g'}} ({sample.units:,})"


def _notes(result: MetricResult) -> list[Statement]:
    arms = [*filter(None, (result.samples.baseline, result.samples.candidate))]
    stale = result.samples.stale.units if result.samples.stale else 0
    notes = {
        "met both variants, so counted for the candidate": sum(arm.crossed for arm in arms),
        "lay outside `min` and `max`, so counted at that end": sum(arm.clipped for arm in arms),
        "repeated a value from before the step, so left out": stale,
    }
    said = (f"{result.metric}: {count(n, 'unit')} {text}." for text, n in notes.items() if n)
    return [*map(Statement, said)]


def _chart(metric: MetricResult, looks: Sequence[Analysis]) -> Chart:
    seen = [(look, m.change) for look in looks for m in look.metrics if m.metric == metric.metric]
    firsts = {look.began: (n, f"{look.step} began") for n, (look, _) in [*enumerate(seen)][::-1]}
    reach = max(_MARGINS_SHOWN * abs(metric.limit), 2 * abs(metric.change.value or 0))
    return Chart(
        title=f"{metric.metric}: candidate less baseline, cut off at {signed(-reach)} and "
        f"{signed(reach)}. {metric.better.title()} is better",
        labels=[_when(look) for look, _ in seen],
        lines=[Line("change", [_cropped(change, reach) for _, change in seen])],
        levels={"margin": metric.limit},
        events={n: event for n, event in firsts.values() if n},
    )


def _cropped(change: Estimate, reach: float) -> Estimate:
    """A step's first intervals span the whole range, and would flatten the rest."""
    return Estimate(*(end and min(max(end, -reach), reach) for end in astuple(change)))


def _splits(splits: Sequence[Split]) -> Grid:
    return Grid([("units of", "assigned", "on the candidate", "check"), *map(_split, splits)])


def _split(split: Split) -> Row:
    if split.share.value is None:
        return split.metric, percent(split.expected), UNKNOWN, "unmeasured"
    share = "{} ({} to {})".format(*map(percent, astuple(split.share)))
    return split.metric, percent(split.expected), share, "broken" if split.broken else "fits"


def _shares(looks: Sequence[Analysis]) -> Chart:
    split = looks[-1].splits[0]
    return Chart(
        title=f"The candidate's share of the units of {split.metric}, in this step",
        labels=[*map(_when, looks)],
        lines=[Line("share", [look.splits[0].share for look in looks])],
        unit="rate",
        levels={"assigned": split.expected},
    )


def _step(state: StepState, now: Analysis) -> Row:
    step, exposure = state.step, state.exposure
    place = now.decision.action if state.place == "current" else state.place
    gets = who(len(exposure.users), exposure.percent)
    return step.name, step.kind, gets, step.bake, f"{step.min_samples:,}", place


def who(named: int, percent: float) -> str:
    groups = [count(named, "named user") * bool(named), f"{percent:g}% of units" * bool(percent)]
    return " and ".join(filter(None, groups)) or "nobody"


def _when(look: Analysis) -> str:
    return f"{look.at:%m-%d %H:%M}"
