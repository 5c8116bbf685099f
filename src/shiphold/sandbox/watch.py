"""What the Python processes of one side are to look out for, and what they have seen."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from shiphold.errors import InputError
from shiphold.sandbox.startup.sitecustomize import ALTERED, INSTALLED, REPORT, STRAYED

_OWN_ENVIRONMENT = (
    "give the baseline an environment of its own, where PROJECT is the path from the suite's "
    "folder to the project's:\n"
    "  against:\n"
    '    setup: [sh, -c, "python -m venv .baseline && .baseline/bin/pip install PROJECT"]\n'
    "    python: .baseline/bin/python"
)
_COMPLAINTS = {
    STRAYED: (
        "{owner} used {file}, which is outside its own copy of the project. "
        "Have it find its files from `__file__`, and not by an absolute path"
    ),
    INSTALLED: (
        "{owner} imported {file}, an installed copy of the project, and not its own code. "
        "Install the project with `pip install -e .`. If the baseline needs a build, "
        + _OWN_ENVIRONMENT
    ),
    ALTERED: (
        "{owner} was stopped before it changed {file}, in an environment outside the checkout. "
        "Leave it out if the project is installed with `pip install -e .`, or " + _OWN_ENVIRONMENT
    ),
}


@dataclass(frozen=True)
class Watch:
    """They report to a file, since an exit status or an exception can be swallowed."""

    owner: str
    report: Path
    settings: Mapping[str, str]

    @property
    def variables(self) -> dict[str, str]:
        return {**self.settings, REPORT: str(self.report)}

    def refuse_findings(self) -> None:
        if self.report.exists() and (findings := self.report.read_bytes()):
            kind, _, file = os.fsdecode(findings.splitlines()[0]).partition(" ")
            raise InputError(_COMPLAINTS[kind].format(owner=self.owner, file=file))
