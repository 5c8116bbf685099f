"""The hashes that tell whether a case is the same as in an earlier run."""

from collections.abc import Iterable

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.records.results import CaseInfo
from shiphold.runner.conditions import case_info
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import OUTPUT_KINDS, STATE_KINDS, TOOL_KINDS, Check

_INERT = {*OUTPUT_KINDS, *TOOL_KINDS, *STATE_KINDS, "not", "any_of"}


def content_of(suite: Suite) -> dict[str, CaseInfo]:
    """Loading the user's own checks could import the agent, so their cases get no hash of them."""
    shared = _inert(suite.checks)
    hashed = {case.id for case in suite.cases if shared and _inert(case.checks)}
    cases = tuple(case if case.id in hashed else replace(case, checks=()) for case in suite.cases)
    with Workspace(suite.folder) as workspace:
        grader = Grader(
            replace(suite, cases=cases, checks=suite.checks if shared else ()), workspace
        )
    infos = ((case.id, case_info(case, grader)) for case in cases)
    return {str(id_): info if id_ in hashed else replace(info, checks=None) for id_, info in infos}


def _inert(checks: Iterable[Check]) -> bool:
    return all(inner.kind in _INERT for check in checks for inner in check.walk())
