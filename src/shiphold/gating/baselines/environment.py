"""Gives a baseline's checkout what a commit lacks: settings, installed packages and a build."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

from shiphold.gating.baselines import project_names
from shiphold.gating.baselines.checkout import Checkout
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.eval_files import without_runs
from shiphold.runner.identity import matching
from shiphold.sandbox.copies import Copier
from shiphold.sandbox.redirect import Redirect
from shiphold.sandbox.startup.sitecustomize import DISTRIBUTIONS, KEPT, PACKAGES, is_environment
from shiphold.sandbox.watch import Watch
from shiphold.suite.locate import refuse_at
from shiphold.wording import some

_SETTINGS = (".env", ".env.*", "*.env")
_LITTER = (".*", "__pycache__", "*.pyc", "*.egg-info", "*.log")
_DEPENDENCIES = ("*.lock", "*-lock.*", "requirements*.txt")
_ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON")
_MOST_SEARCHED = 20
_LINES_SHOWN = 20


def furnish(checkout: Checkout, inherited: Mapping[str, str]) -> Redirect:
    """Other ignored files stay behind, since they may have been built from the candidate."""
    origin, against = checkout.repository.root, checkout.today.settings.against
    copier = Copier(origin, checkout.root, leave_out=lambda _: False)
    ignored = [origin / name for name in checkout.repository.ignored()]
    for path in (*(p for p in ignored if _is_like(p.name, _SETTINGS)), *_shared(checkout)):
        copier.bring(path)
    _set_up(checkout, inherited)
    # Only now, or the setup would install into the working tree's packages.
    for path in ignored:
        if is_environment(str(path)) and not (checkout.root / path.relative_to(origin)).exists():
            copier.bring(path)
    python = checkout.folder / against.python if against.python else None
    if python and not (python.is_file() and os.access(python, os.X_OK)):
        message = f"`against.python` is {against.python}, which the baseline's checkout lacks"
        raise refuse_at(checkout.today, f"{message}. Make it with `against.setup`", key="against")
    return Redirect(origin, checkout.root, inherited, python, _watch(checkout, python))


def left_behind(checkout: Checkout) -> list[str]:
    """The ignored files that the checkout lacks, though the commit has their names in it."""
    repository = checkout.repository
    folders_too = without_runs(
        (f"{n}/" for n in repository.ignored()), repository.root, checkout.today
    )
    names = [Path(name).name for name in folders_too if not (checkout.root / name).exists()]
    worth = [name for name in dict.fromkeys(names) if not _is_like(name, _LITTER)]
    return [n for n in worth[:_MOST_SEARCHED] if repository.mentions(checkout.source.commit, n)]


def shortcomings(checkout: Checkout, missing: list[str]) -> Iterator[str]:
    """How the baseline may not be what runs today, for a person to sign off."""
    if missing:
        yield f"The baseline ran without {some(missing)}, which git ignores (see `against.share`)."
    locks = [name for name in checkout.edited if _is_like(Path(name).name, _DEPENDENCIES)]
    if locks and not checkout.today.settings.against.setup:
        yield f"{some(locks)} changed; without `against.setup`, the baseline had today's packages."


def _watch(checkout: Checkout, python: Path | None) -> Watch:
    """Either side's names count, since the installed copy may be of either."""
    repository = checkout.repository
    sides = {
        checkout.root: [*repository.files_at(checkout.source.commit)],
        repository.root: [*repository.tracked_files(), *repository.untracked()],
    }
    if python and _is_set_aside(python.parent.parent.resolve(), checkout):
        sides = {}
    finders = {DISTRIBUTIONS: project_names.distributions, PACKAGES: project_names.packages}
    settings = {
        variable: "/".join({name for side in sides.items() for name in find(*side)})
        for variable, find in finders.items()
    }
    return Watch(
        f"the baseline `{checkout.source.ref}`", checkout.root.parent / ".findings", settings
    )


def _is_set_aside(environment: Path, checkout: Checkout) -> bool:
    """Whether it was made for the baseline beforehand, and so may hold any build of the project."""
    is_in_a_tree = any(map(environment.is_relative_to, (checkout.root, checkout.repository.root)))
    return not is_in_a_tree and environment != Path(sys.prefix).resolve()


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
    redirect = Redirect(checkout.repository.root, checkout.root, given, watch=watch)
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
        said = Secrets(checkout.today.secret_names()).scrub_text(log.read_text(errors="replace"))
        tail = "\n".join(said.splitlines()[-_LINES_SHOWN:])
        message = f"`against.setup` exited with status {status} at {checkout.source.ref}:\n{tail}"
        raise refuse_at(checkout.today, message, key="against")


def _is_like(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
