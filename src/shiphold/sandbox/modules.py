"""Imports from a suite's folder that leave the interpreter as they found it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_NOT_THE_USERS = (
    f"{Path(os.__file__).parent}{os.sep}",
    f"{Path(__file__).parents[1]}{os.sep}",
)


def is_own(path: str, folder: Path) -> bool:
    """Whether this is under the folder, and not an installed package that happens to be."""
    inside = (path + os.sep).startswith(str(folder).rstrip(os.sep) + os.sep)
    return inside and not is_installed(path)


def loaded_from(folder: Path) -> list[Path]:
    """The source files of the loaded modules that are the folder's own."""
    files = {file for module in list(sys.modules.values()) if (file := source_of(module))}
    return sorted(Path(file) for file in files if is_own(file, folder))


def is_hidden(name: str, folder: Path) -> bool:
    """Whether the folder has this module, but another of that name is loaded."""
    if name not in sys.modules or name == "__main__":
        return False
    stem = folder.joinpath(*name.split("."))
    offered = [f.resolve() for f in (stem / "__init__.py", Path(f"{stem}.py")) if f.is_file()]
    return bool(offered) and Path(source_of(sys.modules[name]) or "").resolve() not in offered


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Put the folder first on the path, and afterwards forget what was imported from it."""
    path = sys.path[:]
    set_aside = {name: _unload(name) for name in _namesakes(folder)}
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        with _without_bytecode(folder):
            yield
    finally:
        roots = [folder, *(Path(entry) for entry in sys.path if entry not in path)]
        for name in [n for n in set(sys.modules) - before if _comes_from(sys.modules[n], roots)]:
            _unload(name)
        sys.path[:] = path
        _reload(set_aside)


def is_installed(path: str) -> bool:
    parts = path.split(os.sep)  # noqa: PTH206 (asked of every loaded module, and Path is slow)
    in_packages = "site-packages" in parts or "dist-packages" in parts
    return in_packages or (path + os.sep).startswith(_NOT_THE_USERS)


def _attributes(module: object) -> dict[str, Any]:
    """Read without `getattr`, which makes a lazy module load."""
    is_module = issubclass(type(module), ModuleType)  # a cffi library only claims to be one
    return object.__getattribute__(module, "__dict__") if is_module else {}


def source_of(module: object) -> str | None:
    file = _attributes(module).get("__file__")
    return file if isinstance(file, str) and file.endswith(".py") else None


def _comes_from(module: object, roots: list[Path]) -> bool:
    file = source_of(module)
    places = [file] if file else _namespace_folders(module)
    return any(is_own(place, root) for place in places for root in roots)


def _namespace_folders(module: object) -> list[str]:
    attributes = _attributes(module)
    is_namespace = isinstance(attributes.get("__loader__"), machinery.NamespaceLoader)
    try:
        return list(attributes["__path__"]) if is_namespace else []
    except KeyError:  # its parent has been unloaded
        return []


def _namesakes(folder: Path) -> list[str]:
    """The caller's modules that would hide the folder's, with their submodules."""
    offered = {path.stem for path in folder.glob("*")}
    names = [name for name in list(sys.modules) if name.partition(".")[0] in offered]
    sources = {name: source_of(sys.modules[name]) for name in names}
    callers = [name for name, file in sources.items() if file and not is_installed(file)]
    hiding = tuple(f"{name}." for name in callers if is_hidden(name, folder))
    return [name for name in sources if f"{name}.".startswith(hiding)]


def _unload(name: str) -> ModuleType:
    module = sys.modules.pop(name)
    parent, _, child = name.rpartition(".")
    siblings = _attributes(sys.modules.get(parent))
    if siblings.get(child) is module:
        del siblings[child]  # or `from parent import child` would still find it
    return module


def _reload(modules: dict[str, ModuleType]) -> None:
    sys.modules.update(modules)
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        _attributes(sys.modules.get(parent)).setdefault(child, module)


class _SourceLoader(machinery.SourceFileLoader):
    """Neither reads nor writes .pyc files, which miss an edit of equal size within a second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@contextmanager
def _without_bytecode(folder: Path) -> Iterator[None]:
    def find_in(entry: str) -> machinery.FileFinder:
        if not (is_own(entry, folder) and Path(entry).is_dir()):
            raise ImportError(entry)
        extensions = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
        return machinery.FileFinder(entry, extensions, (_SourceLoader, machinery.SOURCE_SUFFIXES))

    sys.path_hooks.insert(0, find_in)
    _forget_finders(folder)
    try:
        yield
    finally:
        sys.path_hooks.remove(find_in)
        _forget_finders(folder)


def _forget_finders(folder: Path) -> None:
    for entry in list(sys.path_importer_cache):
        if is_own(str(entry), folder):
            del sys.path_importer_cache[entry]
