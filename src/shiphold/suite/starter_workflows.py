"""The workflows that `shiphold init --ci` writes."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path
from string import Template

from shiphold.errors import InputError
from shiphold.formats.documents import read_document
from shiphold.suite.loaded import Suite
from shiphold.suite.starter import template

INSTALL_VARIABLE = "SHIPHOLD_INSTALL"
_LOCAL_ACTION = ".github/actions/shiphold"
_NEXT_INPUT = "\n" + " " * 10


class _Workflow(Template):
    delimiter = "%"  # a workflow has its own use for $


@dataclass(frozen=True)
class Workflows:
    root: Path
    branches: Sequence[str]
    max_agent_calls: int
    action: str | None
    """Where the Action is published. Without it, the repository gets a copy."""
    install: str | None

    def __post_init__(self) -> None:
        if self.action is not None and not re.fullmatch(
            r"\w[\w.-]*/[\w./-]+@[\w./-]+", self.action
        ):
            raise InputError("--action takes OWNER/REPO@REF")
        if self.install is not None and "/" not in self.install:
            raise InputError("--install takes a path or a URL: shiphold is not published by name")
        if self.install is not None and re.search(r"https?://[^/@]*:[^/@]*@", self.install):
            raise InputError("--install would put a password in a workflow. Use a secret there")

    def texts(self, suites: Sequence[Suite], nightly_repeats: int | None) -> dict[Path, str]:
        folder = self.root / ".github" / "workflows"
        texts = {
            folder / name: self._workflow(source, group, nightly_repeats)
            for (name, source), group in _groups(suites).items()
        }
        if self.action is None:
            texts[self.root / _LOCAL_ACTION / "action.yml"] = template("action.yml")
        return texts

    def cap_for(self, suite: Suite, suites: Sequence[Suite]) -> int:
        return self._cap(next(group for group in _groups(suites).values() if suite in group))

    def _cap(self, group: Sequence[Suite]) -> int:
        """A job has one cap for all its suites, so it takes the lowest and raises nobody's."""
        own = filter(None, (suite.settings.max_agent_calls for suite in group))
        return min([self.max_agent_calls, *own])

    def _workflow(self, source: str, group: Sequence[Suite], nightly_repeats: int | None) -> str:
        fewer = (
            f"args: ${{{{ github.event_name != 'push' && '--repeats {nightly_repeats}' || '' }}}}"
        )
        return _Workflow(template(source)).substitute(
            action=self.action or f"./{_LOCAL_ACTION}",
            branches=json.dumps(list(self.branches)),
            python=f"{sys.version_info.major}.{sys.version_info.minor}",
            nightly=f"{_NEXT_INPUT}{fewer}" if nightly_repeats else "",
            inputs=_NEXT_INPUT.join(self._inputs(group)),
        )

    def _inputs(self, group: Sequence[Suite]) -> list[str]:
        paths = (Path(relpath(suite.files[0], self.root.resolve())).as_posix() for suite in group)
        lines, cap = ["suites: |", *(f"  {shlex.quote(path)}" for path in paths)], self._cap(group)
        if any(suite.settings.max_agent_calls != cap for suite in group):
            lines.append(f"max-agent-calls: {cap}")
        lines.append(f"calls-per-rerun: {cap}")
        if self.install is not None:
            lines.append(f"install: {json.dumps(self.install)}")
        elif self.action is None:
            lines.append(f"install: ${{{{ vars.{INSTALL_VARIABLE} }}}}")
        return lines


def _groups(suites: Sequence[Suite]) -> dict[tuple[str, str], list[Suite]]:
    """By the name of the workflow and of its template. One with no suite is left out."""
    quick, slow = ("shiphold.yml", "pull_request.yml"), ("shiphold-slow.yml", "slow.yml")
    groups: dict[tuple[str, str], list[Suite]] = {}
    for suite in suites:
        groups.setdefault(quick if suite.settings.layer == "golden" else slow, []).append(suite)
    return groups


def looks_like_a_suite(path: Path) -> bool:
    """One that cannot be parsed is judged by its text, so that loading it shows the mistake."""
    data = path.read_bytes()
    if b"cases" not in data:
        return False
    try:
        value = read_document(path)
        keys = set(value) if isinstance(value, dict) else set()
    except InputError:
        keys = set(re.findall(r"^(\w+):", data.decode(errors="replace"), re.MULTILINE))
    return "cases" in keys and not keys.isdisjoint({"agent", "variants"})
