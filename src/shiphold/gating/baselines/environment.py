"""Gives a baseline's checkout what a commit lacks: settings, installed packages and a build."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

from shiphold.gating.baselines.checkout import Checkout
from shiphold.records.evidence.trust_folder import SUFFIX
from shiphold.records.privacy.env_files import ENV_FILES
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.eval_files import holds_runs, without_runs
from shiphold.runner.identity import matching
from shiphold.sandbox.copies import Copier
from shiphold.sandbox.redirect import Redirect, redirect_text
from shiphold.sandbox.startup.sitecustomize import (
    KEPT,
    is_environment,
)
from shiphold.sandbox.watch import Watch
from shiphold.suite.locate import refuse_at
from shiphold.vcs.git import SUBMODULE
from shiphold.wording import some

_LITTER = (".*", "__pycache__", "*.pyc", "*.egg-info", "*.log")
_DEPENDENCIES = ("*.lock", "*-lock.*", "requirements*.txt")
_ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON")
_NO_PROSE = (":!*.md", ":!*.rst", ":!*ignore")
_MOST_SEARCHED = 20
_LINES_SHOWN = 20


def prepare(checkout: Checkout, inherited: Mapping[str, str]) -> tuple[Redirect, list[str]]:
    """How to start a process there, and what was altered, for a person to sign off.

    Most ignored files stay behind, since they may have been built from the candidate.
    """
    origin, root = checkout.repository.root, checkout.root
    copier = Copier(origin, root, leave_out=lambda _: False)
    ignored = [origin / name for name in checkout.repository.ignored()]
    for path in (*(p for p in ignored if _is_like(p.name, ENV_FILES)), *_shared(checkout)):
        copier.bring(path)
    notes = list(_redirect_written_paths(checkout))
    _set_up(checkout, inherited)
    # Only now, or the setup would install into the working tree's packages.
    for path in ignored:
        if is_environment(str(path)) and not (root / path.relative_to(origin)).exists():
            copier.bring(path)
    python, owner = _python(checkout), f"the baseline `{checkout.source.ref}`"
    watch = Watch(owner, root.parent / ".findings", checkout.installed_copies(python))
    return Redirect(origin, root, inherited, watch, python), notes


def env_folders(checkout: Checkout) -> tuple[Path, ...]:
    """Those in which the commit has `.env` files, whose keys may differ from today's."""
    names = (name for name in checkout.files if "env" in name)
    return tuple((checkout.root / n).parent for n in names if _is_like(Path(n).name, ENV_FILES))


def left_behind(checkout: Checkout) -> list[str]:
    """What the checkout lacks: ignored files that the commit names, and removed submodules."""
    repository, commit = checkout.repository, checkout.source.commit
    ignored = without_runs((f"{n}/" for n in repository.ignored()), repository.root, checkout.today)
    paths = [path for path in map(Path, ignored) if _may_be_missed(path, checkout)]
    words = list(dict.fromkeys(path.name for path in paths))[:_MOST_SEARCHED]
    found = {word for word in words if repository.files_with(word, commit, *_NO_PROSE)}
    named = [path.as_posix() for path in paths if path.name in found]
    submodules = (name for name, file in checkout.files.items() if file.startswith(SUBMODULE))
    gone = [
        name for name in submodules if not checkout.files_today.get(name, "").startswith(SUBMODULE)
    ]
    return named + [name for name in gone if not any((checkout.root / name).iterdir())]


def _may_be_missed(path: Path, checkout: Checkout) -> bool:
    """Whether it is absent, and in neither a cache nor a folder that shiphold writes."""
    steps, origin = [path, *path.parents[:-1]], checkout.repository.root
    absent = [step for step in steps if not (checkout.root / step).exists()]
    if not absent or any(_is_like(step.name, _LITTER) for step in absent):
        return False
    return not any(s.suffix == SUFFIX or holds_runs(origin / s, checkout.today) for s in steps)


def shortcomings(checkout: Checkout, missing: list[str]) -> Iterator[str]:
    """How the baseline may not be what runs today, for a person to sign off."""
    if missing:
        yield f"The baseline's checkout lacked {some(missing)} (see `against.share`)."
    locks = [name for name in checkout.edited if _is_like(Path(name).name, _DEPENDENCIES)]
    if locks and not checkout.today.settings.against.setup:
        yield f"{some(locks)} changed; without `against.setup`, the baseline had today's packages."


def _redirect_written_paths(checkout: Checkout) -> Iterator[str]:
    """Only Python can be watched, so any other file is made to lead to the checkout."""
    repository, rewritten = checkout.repository, []
    origin, commit = repository.root, checkout.source.commit
    for name in repository.files_with(str(origin), commit, ":!*.py", *_NO_PROSE):
        text = os.fsdecode((checkout.root / name).read_bytes())
        if (redirected := redirect_text(text, origin, checkout.root)) != text:
            (checkout.root / name).write_bytes(os.fsencode(redirected))
            rewritten.append(name)
    if rewritten:
        yield f"For the baseline, the working tree's path was redirected in {some(rewritten)}."


def _python(checkout: Checkout) -> Path | None:
    if not (name := checkout.today.settings.against.python):
        return None
    if not ((python := checkout.folder / name).is_file() and os.access(python, os.X_OK)):
        message = f"`against.python` is {name}, which the baseline's checkout lacks"
        raise refuse_at(checkout.today, f"{message}. Make it with `against.setup`", key="against")
    return python


def _shared(checkout: Checkout) -> Iterator[Path]:
    suite = checkout.today
    for pattern in suite.settings.against.share:
        whole = Path(os.path.normpath(suite.folder / pattern))
        paths = [whole] if whole.exists() else sorted(matching(pattern, suite.folder))
        if not paths or not all(path.is_relative_to(checkout.repository.root) for path in paths):
            message = f"`{pattern}` in `against.share` matches no file of the working tree"
            raise refuse_at(suite, message, key="against")
        yield from paths


def _set_up(checkout: Checkout, inherited: Mapping[str, str]) -> None:
    if not (setup := checkout.today.settings.against.setup):
        return
    given = {name: text for name, text in inherited.items() if name not in _ACTIVE_ENVIRONMENT}
    watch = Watch("`against.setup`", checkout.root.parent / ".findings", {KEPT: sys.prefix})
    redirect = Redirect(checkout.repository.root, checkout.root, given, watch)
    log = checkout.root.parent / ".setup"
    with log.open("wb") as output:  # a pipe would be held open by any server that it starts
        try:
            status = subprocess.call(
                redirect.argv([*map(str, setup)]),
                cwd=checkout.folder,
                env=redirect.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        except (OSError, ValueError) as error:
            raise refuse_at(
                checkout.today, f"`against.setup` cannot start: {error}", key="against"
            ) from None
    watch.refuse_findings()
    if status:
        said = Secrets(checkout.today.secret_sources()).scrub_text(log.read_text(errors="replace"))
        tail = "\n".join(said.splitlines()[-_LINES_SHOWN:])
        message = f"`against.setup` exited with status {status} at {checkout.source.ref}:\n{tail}"
        raise refuse_at(checkout.today, message, key="against")


def _is_like(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
