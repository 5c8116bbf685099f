"""Sends results to a collector: one value for each session, and each session's difference."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from shiphold.client.otlp import BATCH, Collector, Failure, Point
from shiphold.online.shadow.findings import scores_of
from shiphold.online.shadow.judge_scores import Grade, Graded
from shiphold.online.shadow.measures import MEASURES, Sessions
from shiphold.online.shadow.steps import Experiment, Step
from shiphold.records.privacy.secrets import Secrets
from shiphold.stats.types import Floats

_SENT = ("error_rate", "latency_ms", "output_tokens", "fidelity")
_RETRIES = 2


class Exported(Struct, frozen=True):
    points: int
    """Those that the collector took."""
    error: str | None = None


def export(points: Iterable[Point], collector: Collector) -> Exported:
    left, taken = iter(points), 0
    while batch := list(islice(left, BATCH)):
        if not all(point.nanoseconds for point in batch):
            return Exported(taken, "a session has no pair with a `time`, which its points need")
        if failure := _send(batch, collector):
            return Exported(taken, Secrets().scrub_text(failure.message))
        taken += len(batch)
    return Exported(taken)


def _send(batch: list[Point], collector: Collector) -> Failure | None:
    for _ in range(_RETRIES):
        if (failure := collector.send(batch)) is None or failure.rejected:
            return failure
        time.sleep(failure.pause)
    return collector.send(batch)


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
    series = ("", "baseline", old), ("", "candidate", new), ("_difference", None, new - old)
    for suffix, variant, values in series:
        for session, mean in sessions.means(values).items():
            name, nanos = (
                f"shiphold.eval.{metric}{suffix}",
                round((latest[session] or 0) * 1e6) * 1000,
            )
            yield Point(name, experiment, variant, session, mean, nanos)
