"""Keeps a process that runs in one copy of a project from being led into another."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shiphold.sandbox.startup.sitecustomize import HERE, ORIGIN, TARGET, is_project_file, moved
from shiphold.sandbox.watch import Watch

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


@dataclass(frozen=True)
class Redirect:
    """From the folder `origin` to the same places under `target`."""

    origin: Path
    target: Path
    inherited: Mapping[str, str]
    python: Path | None = None
    """The target's own interpreter."""
    watch: Watch | None = None

    def refuse_findings(self) -> None:
        if self.watch:
            self.watch.refuse_findings()

    def path(self, path: Path) -> Path:
        return Path(moved(str(path), str(self.origin), str(self.target)))

    def argv(self, words: Sequence[str]) -> list[str]:
        """Programs on the PATH are moved too, since one may be a link into the project."""
        program, *rest = map(self.word, words)
        if os.sep not in program and (found := shutil.which(program, path=self._search_path)):
            program = str(self.path(Path(found)))
        return [program, *rest]

    @cached_property
    def environment(self) -> dict[str, str]:
        env = {name: self._variable(name, text) for name, text in self.inherited.items()}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (HERE, env.get("PYTHONPATH"))))
        if self.python:
            env["PATH"] = os.pathsep.join((str(self.python.parent), env.get("PATH", os.defpath)))
        if self.watch:
            env |= self.watch.variables
        return env | {ORIGIN: str(self.origin), TARGET: str(self.target)}

    @property
    def _search_path(self) -> str | None:
        return self.environment.get("PATH")

    def _variable(self, name: str, text: str) -> str:
        """Other variables may name a file to write, which is left where the user wants it."""
        parts = ((part, self.word(part)) for part in text.split(os.pathsep))
        is_searched = name in _SEARCH_PATHS
        return os.pathsep.join(b if is_searched or os.path.lexists(b) else a for a, b in parts)

    def word(self, word: str) -> str:
        inside = re.escape(str(self.origin)) + r"""(?![^/\\\s:;"'])[^\s:;"']*"""
        word = re.sub(inside, lambda found: self._place(found[0]), word)
        is_path = word.startswith(os.sep) and "\0" not in word
        return moved(word, str(self.origin), str(self.target)) if is_path else word

    def _place(self, path: str) -> str:
        """An installed package is shared, unless the target has its own."""
        there = str(self.target) + path.removeprefix(str(self.origin))
        return there if is_project_file(path, str(self.origin)) or os.path.lexists(there) else path
