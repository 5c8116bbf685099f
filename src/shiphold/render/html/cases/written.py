"""What the suite says of each case, where that is still what the run was given."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import UNSET

from shiphold import values
from shiphold.errors import InputError
from shiphold.gating.existing.parts import Run
from shiphold.records.evidence.screens import Screen
from shiphold.records.log import read_log
from shiphold.records.results import CaseInfo
from shiphold.render.html.cases.model import readable
from shiphold.runner.conditions import expected_hash, input_hash
from shiphold.suite.load import load_as_written
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.suite_file import Case

_SCREENS = {
    "reference": "the reference passes",
    "do_nothing": "doing nothing fails",
    "claim_success": "an empty claim of success fails",
}
_FINDINGS = {"pass": "yes", "fail": "no", "exempt": "exempt", "not_run": "not tried"}


def suite_behind(runs: Sequence[Run]) -> Suite | None:
    """Loading reads text and runs no check, so a run from elsewhere is safe to report on."""
    for run in runs:
        with suppress(InputError, OSError):
            return load_as_written(run.folder.require_suite_file(run.manifest))
    return None


def cases_behind(runs: Sequence[Run], suite: Suite | None) -> dict[str, Case]:
    """A run that graded a file of outputs keeps its own."""
    kept = [case for run in runs for case in read_log(run.folder.cases_file, Case)]
    return {str(case.id): case for case in kept or (suite.cases if suite else ())}


def has_same_input(case: Case, then: Sequence[CaseInfo]) -> bool:
    return {info.input for info in then} - {None} == {input_hash(case)}


def has_same_expectation(case: Case, then: Sequence[CaseInfo]) -> bool:
    return {info.expected for info in then if info.input} == {expected_hash(case)}


def given(case: Case) -> dict[str, str | None]:
    followups = (f"{n}. {_fields(turn)}" for n, turn in enumerate(case.followups, 2))
    return {
        "Description": case.description,
        "Input": _fields(case.input),
        "Later turns": "\n".join(followups) or None,
        "Simulated user": _fields(values.copy(case.user)) if case.user else None,
        "Start state": None if case.state is None else _fields(case.state),
        "Provenance": _provenance(case),
    }


def expected(case: Case) -> dict[str, str | None]:
    return {
        "Expected": None if case.expect is UNSET else readable(case.expect),
        "Other right wordings": "\n".join(map(values.as_text, case.wordings)) or None,
        "Checks": "\n".join(map(_check, case.checks)) or None,
    }


def screened(screen: Screen | None) -> dict[str, str | None]:
    if screen is None:
        return {}
    found = (f"{words}: {_FINDINGS[getattr(screen, name)]}" for name, words in _SCREENS.items())
    return {"Screen": "\n".join([*found, *screen.faults])}


def _fields(value: Any) -> str:
    """A mapping gets a line for each key, so that long text in it reads as text."""
    return "\n".join(_lines(value)) if isinstance(value, dict) and value else readable(value)


def _lines(mapping: dict[str, Any]) -> Iterator[str]:
    return (f"{key}: {values.as_text(value)}" for key, value in mapping.items())


def _provenance(case: Case) -> str | None:
    said = {key: value for key, value in (values.copy(case.provenance) or {}).items() if value}
    return "\n".join(_lines(said)) or None


def _check(check: Check) -> str:
    name = f"{check.name} ({check.kind})" if check.name else check.kind
    where = f" at {check.path}" if check.path else ""
    return f"{name}{where}: {values.show(check.setting)}"
