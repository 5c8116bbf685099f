"""Each comparison, with the axes of its plots."""

from msgspec import Struct

from shiphold.render.html.chart import Plot, plot
from shiphold.render.html.scale import Scale
from shiphold.render.outline import Outline, Section
from shiphold.render.sheet import Chart, Line
from shiphold.scorecard.model import Comparison, Scorecard
from shiphold.wording import points


class Change(Struct, frozen=True, kw_only=True):
    comparison: Comparison
    section: Section
    margin: float
    scale: Scale
    """Shared by all comparisons, so that their intervals can be read against each other."""
    trail: Plot | None
    operations_scale: Scale


def changes_of(card: Scorecard, outline: Outline) -> list[Change]:
    margins = [each.margin or card.policy.gate.max_pass_drop for each in card.comparisons]
    room = [side * margin for margin in margins for side in (-1.8, 0.8)]
    scale = Scale.spanning((each.delta for each in card.comparisons), room, steps=7)
    return [
        Change(
            comparison=each,
            section=section,
            margin=margin,
            scale=scale,
            trail=_trail(each, margin) if len(each.trail) > 1 else None,
            operations_scale=Scale.spanning(each.operations.values(), [-0.1, 0.1], steps=4),
        )
        for each, section, margin in zip(card.comparisons, outline.sections, margins, strict=False)
    ]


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
