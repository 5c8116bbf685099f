"""Finds what would keep a suite from running, and spends nothing."""

from pathlib import Path

from msgspec import Struct

from shiphold.runner.rig import assemble
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.matrix import expand_matrix


class Summary(Struct, frozen=True):
    suite: str
    cases: int
    variants: list[str]
    baseline: str | None
    cells: list[str]


def check_suite(path: Path) -> Summary:
    suite = load_suite(path)
    matrix = expand_matrix(suite) if suite.settings.matrix else None
    with Workspace(suite.folder) as workspace:
        _vet_agents(suite, workspace)
        if matrix:
            _vet_agents(matrix, workspace)
    names = [variant.name for variant in suite.variants]
    cells = [cell.name for cell in matrix.variants] if matrix else []
    baseline = suite.baseline if names[1:] else None
    return Summary(suite.name, len(suite.cases), names, baseline, cells)


def _vet_agents(suite: Suite, workspace: Workspace) -> None:
    for entrant in assemble(suite, suite.variants, workspace).entrants.values():
        if (argv := entrant.spec.command) and not workspace.can_run(argv):
            raise refuse_at(suite, f"the program `{argv[0]}` was not found", key="agent")
