"""Puts today's hooks into a baseline's checkout, without any of the candidate's own code."""

import ast
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import asdict

from shiphold.runner.eval_files import entry_files, hash_of, name_of, normal
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.agent_schema import Hook
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at


def install_hooks(suite: Suite, site: Workspace, folder: Path, agent: Iterable[str]) -> list[str]:
    """Copy them from the candidates' `site` to `folder`, and say which of them have changed.

    A file that the baseline's `agent` files use as well has to stay that commit's.
    """
    used = {normal(folder / name) for name in agent}
    changed = []
    for name, hook in asdict(suite.settings.hooks).items():
        if (file := hook and _home(hook, site)) is None:
            continue
        there = normal(folder / name_of(file, site.folder))
        if hash_of(there) == hash_of(file) or not _may_move(file, site):
            continue
        shown = name_of(there, folder)
        if not (there.is_file() and _is_used(there, used)):
            changed += [f"The code of a hook changed: {shown}."] if there.is_file() else []
            there.parent.mkdir(parents=True, exist_ok=True)
            there.unlink(missing_ok=True)  # it may be a link
            shutil.copy2(file, there)
        elif hook.command:
            changed.append(f"The baseline's hooks ran its own {shown}, which its agent uses too.")
        elif _definition(hook, file) != _definition(hook, there):
            raise refuse_at(suite, _entangled(name, shown), key="hooks")
    return list(dict.fromkeys(changed))


def _home(hook: Hook, site: Workspace) -> Path | None:
    if hook.python:
        return site.homes.get(hook.python)
    return next(iter(entry_files(hook, site.folder)), None)


def _may_move(file: Path, site: Workspace) -> bool:
    return site.redirect is not None and file.is_relative_to(site.redirect.target)


def _is_used(file: Path, agent: set[Path]) -> bool:
    """A command's imports cannot be seen, and nor can late ones, so a mention is enough."""
    name = file.parent.name if file.stem == "__init__" else file.stem
    word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
    return file in agent or any(word.search(own.read_bytes()) for own in agent if own.is_file())


def _definition(hook: Hook, file: Path) -> list[str]:
    """The statements that define the hook's function, less their layout and comments."""
    name = hook.setting.partition(":")[2].partition(".")[0]
    try:
        statements = ast.parse(file.read_bytes()).body
    except SyntaxError:
        return []
    return [ast.dump(each) for each in statements if name in _names_set_by(each)]


def _names_set_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Assign):
        return [ast.unparse(target) for target in statement.targets]
    return [getattr(statement, "name", "")]


def _entangled(hook: str, file: str) -> str:
    return (
        f"the `{hook}` hook changed in {file}, which the agent uses too. With today's file the "
        "baseline would run the candidate's code, and with its own, another hook. Move the hooks "
        "to a file of their own, which may import that one"
    )
