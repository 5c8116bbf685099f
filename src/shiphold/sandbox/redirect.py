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
_REST_OF_PATH = r"""(?![^/\\\s:;"'])[^\s:;"']*"""


@dataclass(frozen=True)
class Redirect:
    """From the folder `origin` to the same places under `target`."""

    origin: Path
    target: Path
    inherited: Mapping[str, str]
    watch: Watch
    python: Path | None = None
    """The target's own interpreter."""

    def refuse_findings(self) -> None:
        self.watch.refuse_findings()

    def path(self, path: Path) -> Path:
        return Path(moved(str(path), str(self.origin), str(self.target)))

    def argv(self, words: Sequence[str]) -> list[str]:
        """Programs on the PATH are moved too, since one may be a link into the project."""
        program, *rest = map(self.word, words)
        search_path = self.environment.get("PATH")
        if os.sep not in program and (found := shutil.which(program, path=search_path)):
            program = str(self.path(Path(found)))
        return [program, *rest]

    @cached_property
    def environment(self) -> dict[str, str]:
        env = {name: self._variable(name, text) for name, text in self.inherited.items()}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (HERE, env.get("PYTHONPATH"))))
        if self.python:
            env["PATH"] = os.pathsep.join((str(self.python.parent), env.get("PATH", os.defpath)))
        return env | self.watch.variables | {ORIGIN: str(self.origin), TARGET: str(self.target)}

    def _variable(self, name: str, text: str) -> str:
        """Other variables may name a file to write, which is left where the user wants it."""
        parts = ((part, self.word(part)) for part in text.split(os.pathsep))
        is_searched = name in _SEARCH_PATHS
        return os.pathsep.join(b if is_searched or os.path.lexists(b) else a for a, b in parts)

    def word(self, word: str) -> str:
        word = re.sub(
            re.escape(str(self.origin)) + _REST_OF_PATH, lambda found: self._place(found[0]), word
        )
        is_path = word.startswith(os.sep) and "\0" not in word
        return moved(word, str(self.origin), str(self.target)) if is_path else word

    def _place(self, path: str) -> str:
        """An installed package is shared, unless the target has its own."""
        there = str(self.target) + path.removeprefix(str(self.origin))
        return there if is_project_file(path, str(self.origin)) or os.path.lexists(there) else path


def redirect_text(text: str, origin: Path, target: Path) -> str:
    """Only paths of the project's files that exist, since `/app/login` may be part of a URL."""

    def place(found: re.Match[str]) -> str:
        known = re.split(r"[$*{`]", found[0])[0].rstrip("),")
        is_file = os.path.lexists(known) and is_project_file(known, str(origin))
        return str(target) + found[0].removeprefix(str(origin)) if is_file else found[0]

    return re.sub(r"(?<![\w.])" + re.escape(str(origin)) + _REST_OF_PATH, place, text)
