"""Finds what would keep a suite from running, and spends nothing."""

from pathlib import Path

from msgspec import Struct

from shiphold.runner.rig import Rig, assemble
from shiphold.sandbox.loop import run_to_end
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_to_inspect, require_accepted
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
    suite = require_accepted(load_to_inspect(path))
    matrix = expand_matrix(suite) if suite.settings.matrix else None
    with Workspace(suite.folder) as workspace:
        for each in filter(None, (suite, matrix)):
            _vet_agents(each, workspace)
    names = [variant.name for variant in suite.variants]
    cells = [cell.name for cell in matrix.variants] if matrix else []
    baseline = suite.baseline if names[1:] else None
    return Summary(suite.name, len(suite.cases), names, baseline, cells)


def _vet_agents(suite: Suite, workspace: Workspace) -> None:
    rig = assemble(suite, suite.variants, workspace)
    specs = [entrant.spec for entrant in rig.entrants.values()]
    for spec in specs:
        if spec.command and not (spec.box and spec.box.image):
            try:
                workspace.require_runnable(spec.command)
            except ValueError as error:
                raise refuse_at(suite, str(error), key="agent") from None
    if any(spec.harness for spec in specs) and (lack := run_to_end(lambda _: _lack_of(rig))):
        raise refuse_at(suite, lack, key="agent")


async def _lack_of(rig: Rig) -> str:
    try:
        return await rig.lack()
    finally:
        await rig.close()
