"""What the pairs of one experiment show."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from shiphold.online.shadow.judge_scores import Grade, Graded
from shiphold.online.shadow.measures import (
    MEASURES,
    SHARE,
    Change,
    Contrast,
    Figure,
    Sessions,
    diverges,
    same_arguments,
    same_tools,
)
from shiphold.online.shadow.steps import Experiment, Step
from shiphold.records.manifest import JudgeInfo
from shiphold.stats.types import Floats
from shiphold.wording import count

_DEPTHS = {"0": 0, "1": 1, "2–3": 2, "4–7": 4, "8–15": 8, "16–31": 16, "32+": 32}
_DOUBT = 0.025
"""A loss that is this unlikely by chance keeps a gain elsewhere from being called better."""


class Judged(Struct, frozen=True, kw_only=True):
    info: JudgeInfo
    calibrated: bool
    graded: int
    elsewhere: int
    """How many of the graded pairs are in the history, and not in these files."""
    errors: int
    score: Contrast
    win_rate: Figure
    tie_rate: Figure
    loss_rate: Figure


class Findings(Struct, frozen=True, kw_only=True):
    change: Change | None
    """None where it could not be measured."""
    because: list[str]
    """The judges and measures that the change rests on."""
    unmeasured: list[str]
    pairs: int
    sessions: int
    errored: int
    repeated: int
    judges: dict[str, Judged]
    measures: dict[str, Contrast]
    tool_agreement: Figure
    argument_agreement: Figure
    divergence: dict[str, Figure]
    """By depth."""


def findings_of(experiment: Experiment, graded: dict[str, Graded]) -> Findings:
    steps = list(experiment.steps.values())
    sessions = Sessions(step.session for step in steps)
    judges = {name: _judged(each, experiment) for name, each in graded.items()}
    measures = {
        name: sessions.contrast(*measure.sides(steps), measure.more_is_better, measure.ends)
        for name, measure in MEASURES.items()
    }
    unmeasured = list(_gaps(steps, graded))
    change, because = _verdict(judges, measures, unmeasured)
    return Findings(
        change=change,
        because=because,
        unmeasured=unmeasured,
        pairs=len(steps),
        sessions=len(sessions.ids),
        errored=sum(not step.is_answered for step in steps),
        repeated=experiment.repeated,
        judges=judges,
        measures=measures,
        tool_agreement=sessions.figure(_column(same_tools, steps)),
        argument_agreement=sessions.figure(_column(same_arguments, steps)),
        divergence=_by_depth(steps, sessions),
    )


def scores_of(grades: Sequence[Grade]) -> tuple[Floats, Floats]:
    return np.array([g.baseline for g in grades]), np.array([g.candidate for g in grades])


def _judged(graded: Graded, experiment: Experiment) -> Judged:
    grades = graded.grades
    sessions, (old, new) = Sessions(grade.session for grade in grades), scores_of(grades)
    return Judged(
        info=graded.info,
        calibrated=graded.calibrated,
        graded=len(grades),
        elsewhere=sum((grade.session, grade.id) not in experiment.steps for grade in grades),
        errors=len(graded.errors),
        score=sessions.contrast(old, new, True, SHARE),
        win_rate=sessions.figure((new > old).astype(float)),
        tie_rate=sessions.figure((new == old).astype(float)),
        loss_rate=sessions.figure((new < old).astype(float)),
    )


def _column(of: Callable[[Step], float | None], steps: Sequence[Step]) -> Floats:
    return np.array(list(map(of, steps)), float)


def _by_depth(steps: Sequence[Step], sessions: Sessions) -> dict[str, Figure]:
    differs = _column(diverges, steps)
    depths = np.nan_to_num(_column(lambda step: step.depth, steps), nan=-1)
    bands = np.digitize(depths, list(_DEPTHS.values()))
    figures = (
        (name, sessions.figure(np.where(bands == band, differs, np.nan)))
        for band, name in enumerate(_DEPTHS, 1)
    )
    return {name: figure for name, figure in figures if figure.steps}


def _gaps(steps: Sequence[Step], graded: dict[str, Graded]) -> Iterator[str]:
    if not any(step.is_answered for step in steps):
        errors = Counter(
            move.error for s in steps for move in (s.baseline, s.candidate) if move.error
        )
        yield f"no pair has a reply on both sides. The usual cause: {errors.most_common()[0][0]}"
    for name, each in graded.items():
        if each.errors:
            yield f"{name} gave no score to {count(len(each.errors), 'pair')}: {each.errors[0]}"


def _verdict(
    judges: dict[str, Judged], measures: dict[str, Contrast], unmeasured: list[str]
) -> tuple[Change | None, list[str]]:
    """A better candidate may leave production's path, so a calibrated judge replaces fidelity.

    One that is not calibrated can only count against the candidate.
    """
    names = ["invalid_calls", "empty_replies", "error_rate"]
    if not any(judged.calibrated for judged in judges.values()):
        names = ["fidelity", "premature_stops", *names]
    deciding = {
        name: judged.score
        for name, judged in judges.items()
        if not judged.errors and (judged.calibrated or judged.score.change == "worse")
    } | {name: measures[name] for name in names}
    if worse := [name for name, each in deciding.items() if each.change == "worse"]:
        return "worse", worse
    if unmeasured:
        return None, []
    better = [name for name, each in deciding.items() if each.change == "better"]
    if better and all(each.p_worse > _DOUBT for each in deciding.values()):
        return "better", better
    return "indistinguishable", [name for name, each in deciding.items() if each.change]
