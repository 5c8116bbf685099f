"""The starter suite that `shiphold init` writes."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

import msgspec

from shiphold.errors import InputError
from shiphold.suite.schema.suite_file import SuiteFile

_VARIANTS = re.compile(r"^# The first variant .*?\n\n", re.MULTILINE | re.DOTALL)
_AGAINST = "# The baseline is the agent of the base commit. Break it on a branch to see a block.\n"


def template(name: str) -> str:
    return (files("shiphold.suite") / "starter_files" / name).read_text("utf-8")


def schema_text() -> str:
    """The JSON Schema with which editors complete and check a suite."""
    _, parts = msgspec.json.schema_components([SuiteFile])
    root = parts.pop(SuiteFile.__name__) | {"title": "shiphold suite"}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": parts}
    return msgspec.json.format(msgspec.json.encode(schema), indent=2).decode() + "\n"


def starter(folder: Path) -> dict[Path, str]:
    """The text of each file, the suite first."""
    texts = {folder / name: template(name) for name in ("suite.yaml", "starter_agent.py")}
    return texts | {folder / "suite.schema.json": schema_text()}


def starter_for_ci(folder: Path, max_agent_calls: int, margin: float | None) -> dict[Path, str]:
    """With one variant, since the other is a commit, and with its budget."""
    budget = f"max_agent_calls: {max_agent_calls}\n"
    if margin is not None:
        budget += f"gate: {{max_pass_drop: {margin:g}}}  # what that many calls can settle\n"
    suite = _VARIANTS.sub(f"{_AGAINST}{budget}\n", template("suite.yaml"))
    return starter(folder) | {folder / "suite.yaml": suite}


def write_new(texts: Mapping[Path, str]) -> None:
    """Write all of the files, or none of them if something is in the way."""
    require_new(texts)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def require_new(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() or path.is_symlink():
            advice = "Move it away, or try: shiphold init FOLDER"
            raise InputError(f"this file exists, so nothing was written. {advice}", path)
        if file := next((parent for parent in path.parents if parent.is_file()), None):
            raise InputError("this is a file, and a folder is needed", file)
