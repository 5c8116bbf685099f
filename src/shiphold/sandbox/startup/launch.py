"""Starts the host in an interpreter that may lack shiphold, or have another version of it.

Its arguments are the `__init__.py` of shiphold, and of the packages that the host needs.
"""

import sys
from importlib import import_module, util
from pathlib import Path


def _lend(init: Path) -> None:
    spec = util.spec_from_file_location(init.parent.name, init)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)


def _launch(shiphold: Path, *needed: Path) -> None:
    del sys.path[0]
    try:
        _lend(shiphold)
        for init in needed:
            if util.find_spec(init.parent.name) is None:
                _lend(init)
        host = import_module("shiphold.agents.host")
    except (ImportError, SyntaxError) as error:
        sys.exit(f"{sys.executable} needs to be Python 3.11 or later, with shiphold: {error}")
    host.main()


if __name__ == "__main__":
    _launch(*map(Path, sys.argv[1:]))
