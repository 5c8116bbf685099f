"""Finds what would keep a suite from running, and spends nothing."""

from pathlib import Path

from msgspec import Struct

from shiphold.runner.rig import assemble
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_suite
from shiphold.suite.locate import refuse_at


class Summary(Struct, frozen=True):
    suite: str
    cases: int
    variants: list[str]
    baseline: str | None


def check_suite(path: Path) -> Summary:
    suite = load_suite(path)
    with Workspace(suite.folder) as workspace:
        for entrant in assemble(suite, suite.variants, workspace).entrants.values():
            if (argv := entrant.spec.command) and not workspace.can_run(argv):
                raise refuse_at(suite, f"the program `{argv[0]}` was not found", key="agent")
    names = [variant.name for variant in suite.variants]
    return Summary(suite.name, len(suite.cases), names, suite.baseline if names[1:] else None)
