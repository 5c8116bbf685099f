"""Gives any function a `module:function` name, so that it can stand where a suite names one."""

import os
import sys
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from shiphold.sandbox.modules import is_hidden


class Held:
    """A function that can be found by name for as long as this object lives."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"an agent must be a function, and not {type(function).__name__}")
        self.function = function
        # What a closure has captured is unknown, so no stored trial may ever pass for its own.
        self._key = f"in_memory_{os.urandom(8).hex()}"
        _HELD[self._key] = self

    def name(self, folder: Path) -> str:
        """Its own name, if an import from the folder finds this very function by it."""
        return self.importable_name(folder) or f"{__name__}:{self._key}.function"

    def importable_name(self, folder: Path) -> str | None:
        module = getattr(self.function, "__module__", None) or "__main__"
        path = getattr(self.function, "__qualname__", "")
        found: object = sys.modules.get(module)
        for attribute in path.split("."):
            found = getattr(found, attribute, None)
        packages = accumulate(module.split("."), "{}.{}".format)
        if module == "__main__" or any(is_hidden(package, folder) for package in packages):
            return None
        return f"{module}:{path}" if found is self.function else None


_HELD: WeakValueDictionary[str, Held] = WeakValueDictionary()


def __getattr__(name: str) -> Held:
    try:
        return _HELD[name]
    except KeyError:
        raise AttributeError(name) from None
