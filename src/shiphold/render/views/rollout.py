"""The online panels: the decision, each metric against its margin, the split and the steps."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from shiphold.online.rollout.analysis.deciding import signed
from shiphold.online.rollout.analysis.model import Analysis, MetricResult, Split
from shiphold.online.rollout.analysis.report import Report, StepState
from shiphold.online.rollout.evidence.model import Sample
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
    rate_cell,
)
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent

if TYPE_CHECKING:
    from shiphold.online.rollout.rehearsal import Rehearsal

_TONES: dict[str, Tone] = {"advance": "good", "wait": "open", "breach": "bad"}
_MARGINS_SHOWN = 4


def sheet(report: Report) -> Sheet:
    now = report.analysis
    facts = f"{report.status}, step {now.step} since {now.began:%Y-%m-%d %H:%M %Z}"
    return Sheet(now.rollout, facts, [Panel(None, [*_decision(now)]), *_panels(report)])


def rehearsal_sheet(rehearsal: "Rehearsal") -> Sheet:
    traffic, first = rehearsal.traffic, rehearsal.first_run
    endings = [
        (each.outcome, each.step, percent(each.runs / rehearsal.runs), f"{each.median_hours:,.1f}")
        for each in rehearsal.endings
    ]
    truth = [(name, f"{traffic.means[name]:g}", signed(by)) for name, by in traffic.changes.items()]
    overview = [
        Grid([("ending", "at step", "runs", "median hours"), *endings]),
        Grid([("simulated", "baseline", "change"), *truth], "Set them with --mean and --change."),
    ]
    facts = f"{count(rehearsal.runs, 'simulated run')}, {traffic.units_per_hour:,} units an hour"
    ending = Panel("The first run", [*_decision(first.analysis)])
    return Sheet(first.analysis.rollout, facts, [Panel(None, overview), ending, *_panels(first)])


def findings(now: Analysis) -> list[Block]:
    """One look, without charts."""
    splits = [_splits(now.splits)] if now.splits else []
    return [*_decision(now), _metrics(now.metrics), *_notes(now.metrics), *splits]


def _decision(now: Analysis) -> Iterator[Statement]:
    decision = now.decision
    basis = f"on {decision.source} evidence" if decision.source else "the step is not settled"
    yield Statement(basis, decision.action.upper(), _TONES[decision.action])
    yield from (Statement(f"{reason.message}.") for reason in decision.reasons)


def _panels(report: Report) -> Iterator[Panel]:
    now = report.analysis
    looks = [*report.earlier, now]
    yield Panel("Metrics", [_metrics(now.metrics), *_notes(now.metrics), *_changes(looks)])
    if now.splits:
        yield Panel(
            "Split", [_splits(now.splits), _shares([a for a in looks if a.began == now.began])]
        )
    yield Panel(
        "Steps",
        [
            Grid(
                [
                    ("step", "kind", "candidate gets", "bake", "samples", "state"),
                    *(_step(each, now) for each in report.steps),
                ]
            )
        ],
    )


def _metrics(results: Sequence[MetricResult]) -> Grid:
    header = ("metric", "baseline (n)", "candidate (n)", "change", "margin", "standing")
    caption = "One value for each user or session. The intervals hold however often you look."
    return Grid([header, *map(_metric, results)], caption)


def _metric(result: MetricResult) -> Row:
    change, found = result.change, result.samples
    interval = "{} ({} to {})".format(*map(signed, (change.value, change.low, change.high)))
    said = UNKNOWN if change.value is None else interval
    arms = _mean(found.baseline), _mean(found.candidate)
    return result.metric, *arms, said, signed(result.limit), result.standing


def _mean(sample: Sample | None) -> str:
    if sample is None:
        return UNKNOWN
    return f"{sample.mean:{',.0f' if abs(sample.mean) >= 100 else '.3g'}} ({sample.units:,})"


def _notes(results: Sequence[MetricResult]) -> Iterator[Statement]:
    for result in results:
        found = result.samples
        arms = [*filter(None, (found.baseline, found.candidate))]
        notes = {
            "met both variants, and count for the candidate": sum(arm.crossed for arm in arms),
            "lay outside `min` and `max`, and count at that end": sum(arm.clipped for arm in arms),
            "repeat a value from before the step, and are left out": found.stale
            and found.stale.units,
        }
        yield from (
            Statement(f"{result.metric}: {count(n, 'unit')} {text}.")
            for text, n in notes.items()
            if n
        )


def _changes(looks: Sequence[Analysis]) -> Iterator[Block]:
    for metric in looks[-1].metrics:
        seen = [(look, m) for look in looks for m in look.metrics if m.metric == metric.metric]
        reach = max(_MARGINS_SHOWN * abs(metric.limit), 1.5 * abs(metric.change.value or 0))
        yield Chart(
            title=f"{metric.metric}: candidate less baseline. {metric.better.title()} is better",
            labels=[_when(look) for look, _ in seen],
            lines=[Line("change", [_cropped(result.change, reach) for _, result in seen])],
            levels={"no change": 0, "margin": metric.limit},
            events={
                n: f"{look.step} began"
                for n, (look, _) in enumerate(seen)
                if n and look.began != seen[n - 1][0].began
            },
        )


def _cropped(change: Estimate, reach: float) -> Estimate:
    """The first intervals span the whole range, and would flatten the rest. They are not drawn."""
    fits = [
        end is not None and abs(end) <= reach for end in (change.value, change.low, change.high)
    ]
    return change if all(fits) else Estimate(change.value if fits[0] else None)


def _splits(splits: Sequence[Split]) -> Grid:
    rows = [
        (s.metric, percent(s.expected), rate_cell(s.share), "broken" if s.broken else "no mismatch")
        for s in splits
    ]
    return Grid([("units of", "assigned", "on the candidate", "check"), *rows])


def _shares(looks: Sequence[Analysis]) -> Chart:
    split = looks[-1].splits[0]
    return Chart(
        title=f"The candidate's share of the units of {split.metric}, in this step",
        labels=[*map(_when, looks)],
        lines=[
            Line("share", [look.splits[0].share if look.splits else Estimate() for look in looks])
        ],
        unit="rate",
        levels={"assigned": split.expected},
    )


def _step(state: StepState, now: Analysis) -> Row:
    step, exposure = state.step, state.exposure
    who = [
        count(len(exposure.users), "named user") if exposure.users else None,
        f"{exposure.percent:g}%" if exposure.percent else None,
    ]
    place = now.decision.action if state.place == "current" else state.place
    gets = " and ".join(filter(None, who)) or "nobody"
    return step.name, step.kind, gets, step.bake, f"{step.min_samples:,}", place


def _when(look: Analysis) -> str:
    return f"{look.at:%m-%d %H:%M}"
