"""The identity of an agent's code: a hash of its files, the same wherever they are checked out."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

from shiphold import values
from shiphold.records.manifest import Code
from shiphold.runner.eval_files import hash_of, label_files, name_of, normal, without_runs
from shiphold.runner.reports import edits, is_report
from shiphold.suite.loaded import Suite
from shiphold.vcs.git import Files, Repository

_NO_CODE = (".pyc", ".log", ".html", ".xml")
"""Litter, and the usual endings of other tools' reports."""


def code_on_disk(suite: Suite, evals: set[Path]) -> Code:
    """The code around the suite as it is now, less the files that each variant was loaded from."""
    sources = source_files(suite)
    if (repository := Repository.around(suite.folder)) is None:
        files = {name_of(file, suite.folder): hash_of(file) for file in sources}
        files = {name: each for name, each in files.items() if not is_report(suite.folder, name)}
        own = _own(files, suite.folder, suite, evals)
        return Code(None, None, values.fingerprint(own) if sources else None, {})
    root, head = repository.root, repository.commit_of("HEAD")
    names = names_behind(sources, root)
    new = names.intersection(repository.untracked()) if names else ()
    on_disk = _own(repository.tracked_files() | repository.as_if_added([*new]), root, suite, evals)
    committed = _own(repository.files_at(head) if head else {}, root, suite, evals)
    return Code(
        head, bool(edits(repository, committed, on_disk)), _digest(on_disk, root, names), {}
    )


def code_at(commit: str, files: Files, root: Path, suite: Suite, evals: set[Path]) -> Code:
    """The code of a commit, whose suite is that in its checkout at `root`."""
    names = names_behind(source_files(suite), root)
    return Code(commit, False, _digest(_own(files, root, suite, evals), root, names), {})


def untracked_code(suite: Suite, evals: set[Path]) -> list[str]:
    """Files that the agent might use, which `code_on_disk` leaves out until they are added."""
    if suite.settings.sources or (repository := Repository.around(suite.folder)) is None:
        return []
    names = (name for name in repository.untracked() if not name.endswith(_NO_CODE))
    own = _own(dict.fromkeys(names, ""), repository.root, suite, evals)
    return edits(repository, {}, own)


def changed_since(commit: str, suite: Suite, evals: set[Path]) -> list[str]:
    """The tracked files of the agent that differ from that commit's, if the clone has it."""
    repository = Repository.around(suite.folder)
    if repository is None or repository.commit_of(commit) is None:
        return []
    root, sides = repository.root, (repository.files_at(commit), repository.tracked_files())
    names = edits(repository, *(_own(files, root, suite, evals) for files in sides))
    sources = names_behind(source_files(suite), root)
    return among(names, sources) if sources else names


def source_files(suite: Suite) -> set[Path]:
    return {file for pattern in suite.settings.sources for file in matching(pattern, suite.folder)}


def matching(pattern: str, folder: Path) -> set[Path]:
    """The files that a pattern names, and those in the folders that it names."""
    names = [
        name
        for spelling in (pattern, f"{pattern}/**")
        for name in glob.glob(spelling, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
    ]
    paths = {normal(folder / name) for name in names if "__pycache__" not in name}
    return {path for path in paths if path.is_file()}


def among(names: Iterable[str], sources: set[str]) -> list[str]:
    """The names that are sources or, as a submodule or a link may, lead to one."""
    folders = {parent.as_posix() for source in sources for parent in Path(source).parents}
    return [name for name in names if name in sources or name in folders]


def names_behind(files: Iterable[Path], root: Path) -> set[str]:
    """What git calls these files: each link on the way to one, and the file at the end."""
    return {name_of(step, root) for file in files for step in _route(file)}


def _route(path: Path) -> Iterator[Path]:
    link = next((step for step in (*reversed(path.parents), path) if step.is_symlink()), None)
    yield link or path
    if link and path.exists():  # so the links do not go round
        yield from _route(link.parent / link.readlink() / path.relative_to(link))


def _own(files: Files, root: Path, suite: Suite, evals: set[Path]) -> Files:
    aside = {name_of(file, root) for file in evals | label_files(suite)}
    return {name: files[name] for name in without_runs(files, root, suite) if name not in aside}


def _digest(files: Files, root: Path, sources: set[str]) -> str:
    chosen = among(files, sources) if sources else files
    names = (name for name in chosen if not is_report(root, name))
    # A file's name need not be UTF-8.
    return values.fingerprint(sorted((ascii(name), files[name]) for name in names))
