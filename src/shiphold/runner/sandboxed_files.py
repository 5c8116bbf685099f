"""What a sandboxed agent sees of the project: a copy of its own code, and what it asks for."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from shiphold.errors import InputError
from shiphold.records.evidence.trust_folder import SUFFIX
from shiphold.runner.eval_files import (
    eval_files,
    holds_runs,
    label_files,
    name_of,
    named_by_checks,
    normal,
)
from shiphold.runner.identity import matching
from shiphold.runner.reports import is_our_json, shows_results
from shiphold.sandbox.boxes import files
from shiphold.sandbox.boxes.engine import Mount, SandboxFailed
from shiphold.sandbox.startup.sitecustomize import HERE, ORIGIN, REPORT, TARGET
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_as_written, looks_like_a_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.repo_cases import case_file_in
from shiphold.suite.repo_files import walk

MAX_BYTES = 2**30
_STARTUP, _REPORT = "/shiphold/startup", "/shiphold/findings"
_SUITES = (".yaml", ".yml", ".json")
_MOST_SUITE_BYTES = 2**24


class Project:
    """The suite's folder, or its twin at `site` in a checkout or an isolated copy."""

    def __init__(self, suite: Suite, site: Workspace) -> None:
        self._suite, self._site = suite, site
        evals = _answers_of(suite)
        moved = {normal(site.folder / name_of(file, suite.folder)) for file in evals}
        self._evals = evals | moved | {file.resolve() for file in evals}

    def mount(self, written: str) -> Mount:
        """Raises ValueError for one that is missing, or that would give an eval file away."""
        path = normal(self._site.folder / Path(written).expanduser())
        path = self._site.redirect.path(path) if self._site.redirect else path
        if not path.exists():
            raise ValueError(f"`{written}` in `sandbox.mounts` does not exist")
        real = path.resolve()
        shown = [file for file in self._evals if file.is_relative_to(real)]
        if shown or holds_runs(real, self._suite) or real.name.endswith(SUFFIX):
            raise ValueError(
                f"`{written}` in `sandbox.mounts` would show the agent {min(shown or [real])}. "
                "Mount less, and name the agent's own code in `sources`"
            )
        return Mount(real, str(path))

    def copy_code(self, argv: Sequence[object], mounts: Sequence[Mount], copy: Path) -> list[Mount]:
        """It is seen at the path that it has on the host, with room for the `mounts` inside it."""
        code = self._code(argv)
        if sum(file.lstat().st_size for file in code) > MAX_BYTES:
            raise SandboxFailed("the agent's code is over 1 GiB. Say what it is with `sources`")
        root = Path(os.path.commonpath([self._site.folder, *code]))
        files.carry([name_of(file, root) for file in code], root, files.make_folder(copy))
        (copy / name_of(self._site.folder, root)).mkdir(parents=True, exist_ok=True)
        places = [root]
        if (redirect := self._site.redirect) and root.is_relative_to(redirect.target):
            # An editable install leads to the other copy, and Python drops a path that is absent.
            places.append(redirect.origin / root.relative_to(redirect.target))
        for mount, place in product(mounts, places):
            if Path(mount.target).is_relative_to(place):
                _make_room(mount, copy / name_of(Path(mount.target), place))
        return [*(Mount(copy, str(place)) for place in places), *self._redirection_mounts()]

    def redirection(self, env: Mapping[str, str]) -> dict[str, str]:
        """As outside a sandbox, a baseline's Python must find its own code and no other copy."""
        if (redirect := self._site.redirect) is None:
            return {}
        watched = {**redirect.watch.settings, REPORT: _REPORT}
        places = {ORIGIN: str(redirect.origin), TARGET: str(redirect.target)}
        search = os.pathsep.join(filter(None, (_STARTUP, env.get("PYTHONPATH"))))
        return {"PYTHONPATH": search, **places, **watched}

    def _redirection_mounts(self) -> Iterator[Mount]:
        if redirect := self._site.redirect:
            yield Mount(Path(HERE), _STARTUP)
            redirect.watch.report.touch()
            os.chown(redirect.watch.report, *files.owner())
            yield Mount(redirect.watch.report, _REPORT, writable=True)

    def _code(self, argv: Sequence[object]) -> set[Path]:
        folder, found = self._site.folder, {*self._sources()}
        spelt_out = {normal(folder / pattern) for pattern in self._suite.settings.sources}
        # A commit's own suite is read too, since its case files may not be today's.
        near = {*found, *folder.iterdir()} - {self._suite.folder / self._suite.path.name}
        hidden = {*_private_files(near)} - spelt_out
        return ((found - hidden) | {*self._named_by(argv)}) - self._evals

    def _sources(self) -> Iterator[Path]:
        folder, patterns = self._site.folder, self._suite.settings.sources
        if not patterns:
            names = walk(folder, lambda name: self._is_private(folder / name))
            yield from (folder / name for name in names)
        for pattern in patterns:
            named = normal(folder / pattern)
            for file in matching(pattern, folder):
                way = (step for step in (file, *file.parents) if not folder.is_relative_to(step))
                if not any(self._is_private(s) for s in way if not named.is_relative_to(s)):
                    yield from (file, file.resolve())

    def _named_by(self, argv: Sequence[object]) -> Iterator[Path]:
        """The files that the command names by a path from the suite's folder."""
        for word in map(str, argv):
            if not Path(word).is_absolute() and os.path.isfile(self._site.folder / word):  # noqa: PTH113
                yield normal(self._site.folder / word)

    def _is_private(self, path: Path) -> bool:
        """Names that start with a dot are where keys, history and runs are kept."""
        if path.name.startswith(".") or path.name == "__pycache__":
            return True
        return path.is_dir() and (
            path.name.endswith(SUFFIX)
            or case_file_in(path) is not None
            or holds_runs(path, self._suite)
        )


def _answers_of(suite: Suite) -> set[Path]:
    return eval_files(suite, named_by_checks(suite)) | label_files(suite)


def _private_files(files: Iterable[Path]) -> Iterator[Path]:
    """Those that would give away keys or answers: `.env`, reports, any suite's eval files."""
    for file in filter(Path.is_file, files):
        if file.suffix == ".env" or shows_results(file) or is_our_json(file):
            yield file
        elif _is_suite(file):
            yield file
            with suppress(InputError):  # another suite's mistake must not stop this one
                yield from _answers_of(load_as_written(file, may_be_empty=True))


def _is_suite(file: Path) -> bool:
    is_likely = file.suffix in _SUITES and file.stat().st_size <= _MOST_SUITE_BYTES
    return is_likely and looks_like_a_suite(file)


def _make_room(mount: Mount, place: Path) -> None:
    if place.is_symlink():
        place.unlink()
    place.parent.mkdir(parents=True, exist_ok=True)
    if mount.source.is_dir():
        place.mkdir(exist_ok=True)
    else:
        place.touch()
