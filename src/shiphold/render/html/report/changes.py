"""Each comparison, with the axes of its plots."""

from msgspec import Struct

from shiphold.render.html.chart import Plot, plot
from shiphold.render.html.scale import Scale
from shiphold.render.outline import Outline, Section
from shiphold.render.sheet import Chart, Line
from shiphold.scorecard.model import Comparison, Scorecard
from shiphold.stats.types import Estimate
from shiphold.wording import points

_TOO_WIDE = 0.6
"""Such an interval runs off a shared scale, or it would squeeze the others."""


class Change(Struct, frozen=True, kw_only=True):
    comparison: Comparison
    section: Section
    margin: float
    decides: bool
    """Whether the verdict rests on the overall change."""
    scale: Scale
    shared_scale: Scale
    """For reading the candidates against each other."""
    trail: Plot | None
    operations_scale: Scale
    on_like_cases: Estimate


def changes_of(card: Scorecard, outline: Outline) -> list[Change]:
    margins = [each.margin or card.policy.gate.max_pass_drop for each in card.comparisons]
    room = [side * margin for margin in margins for side in (-1.8, 0.8)]
    deltas = [each.delta for each in card.comparisons]
    narrow = (d for d in deltas if (d.high or 0) - (d.low or 0) < _TOO_WIDE)
    shared = Scale.spanning(narrow, [*room, *(delta.value for delta in deltas)], steps=6)
    return [
        Change(
            comparison=each,
            section=section,
            margin=margin,
            decides=any(r.code in ("worse", "no_worse", "undecided") for r in each.reasons),
            scale=Scale.spanning([each.delta], room, steps=7),
            shared_scale=shared,
            trail=_trail(each, margin) if len(each.trail) > 1 else None,
            operations_scale=Scale.spanning(each.operations.values(), [-0.1, 0.1], steps=4),
            on_like_cases=_no_narrower(each.bootstrap, each.delta),
        )
        for each, section, margin in zip(card.comparisons, outline.sections, margins, strict=False)
    ]


def _no_narrower(broad: Estimate, own: Estimate) -> Estimate:
    """Other cases are known no better than these, whose interval allows for every look."""
    if broad.low is None or broad.high is None or own.low is None or own.high is None:
        return Estimate(broad.value)
    return Estimate(broad.value, min(broad.low, own.low), max(broad.high, own.high))


def _trail(each: Comparison, margin: float) -> Plot:
    """The first intervals run off the scale, or they would flatten the ones that decide."""
    deltas = [look.delta for look in each.trail]
    chart = Chart(
        title="The change and its interval, in points, by round",
        labels=[str(look.round) for look in each.trail],
        lines=[Line(each.candidate, deltas)],
        unit="points",
        levels={f"margin {points(-margin).removesuffix('.0')}": -margin},
    )
    always = [0, -1.5 * margin, *(delta.value for delta in deltas)]
    return plot(chart, Scale.spanning(deltas[len(deltas) // 3 :], always))
