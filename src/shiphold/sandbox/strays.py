"""Notices when a redirected process uses the other copy of the project after all."""

import filecmp
import os
import sys
from pathlib import Path
from typing import Any

from shiphold.sandbox.startup.sitecustomize import ORIGIN, TARGET, is_project_file, moved


class Strays:
    """Watches this process from now on, for code run and files read by an absolute path."""

    def __init__(self) -> None:
        self._origin = os.environ[ORIGIN]
        self.target = Path(os.environ[TARGET])
        self.found: str | None = None
        self._seen: set[str] = set()
        for module in list(sys.modules.values()):
            self._note_code(getattr(module, "__file__", None) or "")
        sys.addaudithook(self._hear)

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec":
            self._note_code(getattr(args[0], "co_filename", ""))
        elif event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR):
            self._note_read(str(args[0]))

    def _note_code(self, file: str) -> None:
        if Path(file).is_absolute() and is_project_file(file, self._origin):
            self.found = file

    def _note_read(self, file: str) -> None:
        """Reading a file that is the same in both copies does no harm."""
        if file.startswith(self._origin) and file not in self._seen:
            self._seen.add(file)  # comparing opens it again
            own = moved(file, self._origin, str(self.target))
            if Path(own).is_file() and Path(file).is_file() and not filecmp.cmp(file, own):
                self.found = file
