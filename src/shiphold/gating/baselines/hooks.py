"""Puts today's hooks into a baseline's checkout, without any of the candidate's own code."""

import ast
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict, astuple

from shiphold.gating.baselines.checkout import Checkout
from shiphold.runner.eval_files import entry_files, hash_of, name_of, normal
from shiphold.runner.rig import Entrant
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.agent import Hook


def install_hooks(checkout: Checkout, site: Workspace, baseline: Entrant) -> list[str]:
    """Copy them from the candidates' `site`, and say which of them have changed.

    A file that the baseline's agent uses as well has to stay that commit's.
    """
    _refuse_other_depth(checkout)
    said, folder = [], checkout.folder
    for name, hook, todays, own in list(_differing(checkout, site)):
        shown = name_of(own, folder)
        if not own.is_file():
            _put(todays, own)
        elif not _is_used(own, baseline, folder):
            _put(todays, own)
            said.append(f"The code of a hook changed: {shown}.")
        elif hook.command:
            said.append(f"The baseline's hooks ran its own {shown}, which its agent uses too.")
        elif _definition(hook, todays) != _definition(hook, own):
            raise refuse_at(checkout.today, _entangled(name, shown), key="hooks")
    return list(dict.fromkeys(said))


def _refuse_other_depth(checkout: Checkout) -> None:
    """From another depth, the hooks' paths could lead out of the checkout."""
    then = checkout.path.relative_to(checkout.root)
    now = checkout.today.folder.relative_to(checkout.repository.root)
    if len(then.parent.parts) != len(now.parts) and any(astuple(checkout.today.settings.hooks)):
        message = (
            f"the suite was {then} at {checkout.source.ref}, and today's hooks cannot be run "
            "from there. Merge the move by itself, and gate what follows it"
        )
        raise refuse_at(checkout.today, message, key="hooks")


def _differing(checkout: Checkout, site: Workspace) -> Iterator[tuple[str, Hook, Path, Path]]:
    """Each hook whose file differs, with today's file and its place in the checkout."""
    assert site.redirect is not None, "candidates are hosted beside a checkout"
    for name, hook in asdict(checkout.today.settings.hooks).items():
        if hook and (file := _home(hook, site)) and file.is_relative_to(site.redirect.target):
            own = normal(checkout.folder / name_of(file, site.folder))
            was = checkout.files.get(name_of(own, checkout.root))
            is_committed = was and was == checkout.files_today.get(
                name_of(file, site.redirect.target)
            )
            if not is_committed and hash_of(own) != hash_of(file):
                yield name, hook, file, own


def _home(hook: Hook, site: Workspace) -> Path | None:
    if hook.python:
        return site.homes.get(hook.python)
    return next(iter(entry_files(hook, site.folder)), None)


def _put(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)  # it may be a link
    shutil.copy2(file, place)


def _is_used(file: Path, agent: Entrant, folder: Path) -> bool:
    """Late imports cannot be seen, and nor can a command's, so the text is searched for them."""
    loaded = {normal(folder / name) for name in agent.files}
    nearby = set(file.parent.glob(f"*{file.suffix}")) - {file} if agent.spec.command else set()
    module = re.escape(file.parent.name if file.stem == "__init__" else file.stem)
    use = re.compile(rf"\b(import|from|require).*\b{module}\b|{re.escape(file.name)}".encode())
    texts = (each.read_bytes() for each in loaded | nearby if each.is_file())
    return file in loaded or any(map(use.search, texts))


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
