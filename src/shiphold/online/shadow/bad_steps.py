"""Steps that the baseline got right and the candidate did not, as cases."""

from collections.abc import Callable, Iterator
from pathlib import Path

from shiphold import values
from shiphold.exchange import Reply, Turn
from shiphold.online.shadow.judge_scores import Graded
from shiphold.online.shadow.measures import MEASURES
from shiphold.online.shadow.pairs import Pair
from shiphold.online.shadow.replies import answers_of
from shiphold.online.shadow.steps import Experiment, Step

Saver = Callable[..., str | None]
"""`drafting.steps.save_step`, which lies in a layer above."""


def bad_steps(experiment: Experiment, graded: dict[str, Graded]) -> Iterator[Step]:
    grades = (grade for each in graded.values() for grade in each.grades)
    lost = {(grade.session, grade.id) for grade in grades if grade.candidate < grade.baseline}
    stops = MEASURES["premature_stops"].of
    for key, step in experiment.steps.items():
        old, new = step.baseline, step.candidate
        is_sound = step.is_answered and not (old.is_invalid or old.is_empty or stops(old, step))
        if is_sound and (key in lost or new.is_invalid or new.is_empty or stops(new, step)):
            yield step


def save_case(suite: Path, pair: Pair, save: Saver) -> str | None:
    """The id of a new case that asks for what the baseline did."""
    *history, last = [*map(_told, pair.prompt.turns())] or [Turn("", None)]
    right = answers_of(pair)[0]
    reply = Reply(right.text or None, tool_calls=right.tool_calls, trace_id=pair.id)
    return save(suite, last.input, reply, history=history, source=f"shadow {pair.experiment}")


def _told(turn: Turn) -> Turn:
    """A case's input holds only text, so what the tools returned is told to the agent."""
    results = [
        f"[{call.name}({values.show(call.args)}) returned: {values.as_text(call.result)}]"
        for call in turn.tool_calls or ()
    ]
    return Turn("\n".join(filter(None, [turn.input, *results])), turn.output)
