"""The judges of real traffic, and what they are shown of it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import ToolCall, Turn
from shiphold.judges.panel import Panel
from shiphold.judges.parts import Parts, part_of
from shiphold.llm.wire import present
from shiphold.records.evidence.calibration import calibration_of, read_calibrations
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.manifest import JudgeInfo
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import Judge, check_name, judges_of, load_judge
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import bind

MOST_INPUT_BYTES = 200_000
NO_REPLY = "(no reply)"

_IN_TRAFFIC = {"input", "output", "tool_calls"}


class Judging(Struct, frozen=True):
    names: Sequence[str] = ()
    """Checks of the suite, files or built-ins. With none, the suite's own judges."""
    sample: int = 0


def chosen_judges(suite: Suite, judging: Judging) -> dict[str, Judge]:
    """A judge of one case, or one that needs a reference or a world, says nothing of traffic."""
    if not judging.sample:
        return {}
    known = judges_of(suite)
    if judging.names:
        return dict(_named(name, known, suite) for name in judging.names)
    checks = (check for check in suite.checks if check.judge is not UNSET)
    names = (check_name(check, load_judge(check.setting, suite.folder)) for check in checks)
    return {name: known[name] for name in names if not _missed_by(known[name])}


def _named(name: str, known: dict[str, Judge], suite: Suite) -> tuple[str, Judge]:
    found = next((each for each in (name, f"judge:{name}") if each in known), None)
    try:
        folder = Path.cwd() if Path(name).is_file() else suite.folder
        judge = known[found] if found else load_judge(name, folder)
    except ValueError as error:
        raise InputError(str(error)) from None
    if missed := _missed_by(judge):
        raise InputError(f"the judge `{judge.id}` looks at `{missed[0]}`, and traffic has none")
    return found or f"judge:{judge.id}", judge


def _missed_by(judge: Judge) -> list[str]:
    return [part for part in map(part_of, judge.sees) if part not in _IN_TRAFFIC]


def info_of(suite: Suite, judge: Judge) -> JudgeInfo:
    with Workspace(suite.folder) as workspace:
        panel = Panel(workspace, suite.settings, suite.secret_sources(), cache_only=True)
        return bind(panel, judge).info


def is_calibrated(suite: Suite, info: JudgeInfo, models: Iterable[str | None]) -> bool:
    """`models` are those that answered."""
    named = {*filter(None, models)}
    found = calibration_of(read_calibrations(TrustFolder.of(suite.path)), info.fingerprint, named)
    return bool(found and not found.shortfalls and named <= {*found.models})


def shown(so_far: Sequence[Turn], output: Any, calls: Sequence[ToolCall]) -> Parts:
    """In the form that a trial has, so that a calibration on trials carries over."""
    if output in (None, ""):
        output = {"tool": calls[-1].name, "args": calls[-1].args} if calls else NO_REPLY
    turns = [
        present(input=turn.input, tool_calls=turn.tool_calls or None, output=turn.output)
        for turn in so_far
    ]
    while turns[1:] and len(values.encode(turns)) > MOST_INPUT_BYTES:
        del turns[: 1 + len(turns) // 10]
    asked = turns[0]["input"] if [*map(list, turns)] == [["input"]] else turns
    return Parts(input=values.copy(asked), output=output, tool_calls=values.copy(calls))
