"""An experiment as gauge points: one value for each session, and each session's difference."""

from collections.abc import Iterator, Sequence

from shiphold.online.exporting import Point
from shiphold.online.shadow.findings import scores_of
from shiphold.online.shadow.grades import Grade, Graded
from shiphold.online.shadow.measures import MEASURES, Sessions
from shiphold.online.shadow.pairs import SIDES
from shiphold.online.shadow.steps import Experiment, Step
from shiphold.stats.types import Floats

_SENT = ("error_rate", "latency_ms", "output_tokens", "fidelity")


def points_of(name: str, experiment: Experiment, graded: dict[str, Graded]) -> Iterator[Point]:
    """A rollout acts on scores, so they are of calibrated judges, and a gap holds all back."""
    steps = list(experiment.steps.values())
    for metric in _SENT:
        yield from _points(name, metric, steps, *MEASURES[metric].sides(steps))
    calibrated = [each for each in graded.values() if each.calibrated]
    if not any(each.errors for each in calibrated):
        grades = [grade for each in calibrated for grade in each.grades]
        yield from _points(name, "judge_score", grades, *scores_of(grades))


def _points(
    experiment: str, metric: str, pairs: Sequence[Step | Grade], old: Floats, new: Floats
) -> Iterator[Point]:
    sessions = Sessions(pair.session for pair in pairs)
    latest = {pair.session: pair.time for pair in sorted(pairs, key=lambda pair: pair.time or 0)}
    series = [
        (metric, old, {"shiphold.variant": SIDES[0]}),
        (metric, new, {"shiphold.variant": SIDES[1]}),
        (f"{metric}_difference", new - old, {}),
    ]
    for name, values, variant in series:
        for session, mean in sessions.means(values).items():
            about = {"shiphold.experiment": experiment, **variant, "shiphold.unit": session}
            yield Point(f"shiphold.eval.{name}", mean, latest[session], about)
