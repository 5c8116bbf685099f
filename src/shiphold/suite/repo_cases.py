"""Repository cases as they are loaded: paths made absolute, and what a folder implies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from shiphold.suite.check_schema import Check
from shiphold.suite.repo_schema import Repo
from shiphold.suite.schema import Case, SuiteFile

CASE_FILES = ("case.yaml", "case.yml", "case.json")


def case_file_in(folder: Path) -> Path | None:
    return next((folder / name for name in CASE_FILES if (folder / name).is_file()), None)


def with_folder_defaults(written: Any, folder: Path) -> Any:
    """What a `case.yaml` says, with the id, `repo/` and `hidden/` of its folder."""
    if not isinstance(written, dict):
        return written
    written = {"id": folder.resolve().name, **written}
    repo = written.get("repo", {} if (folder / "repo").is_dir() else None)
    if not isinstance(repo, dict):
        return written
    implied = {} if "url" in repo else {"path": "repo"}
    if (folder / "hidden").is_dir():
        implied["hidden"] = "hidden"
    return written | {"repo": implied | repo}


def settled(case: Case, repo: Repo, file: Path) -> Case:
    """Paths start at the `file` that the case is in. Raises ValueError for an unsound one."""
    if not (repo.path or repo.url):
        raise ValueError("`repo` needs a `path`, or a `url` and a `commit`")
    if repo.hidden and not repo.check:
        raise ValueError("nothing would run the hidden tests. Give `repo` a `check` command")
    start = file.parent.resolve()
    path, hidden = _folder(start, repo.path), _folder(start, repo.hidden)
    if path and any(secret.is_relative_to(path) for secret in (start, Path(hidden or start))):
        raise ValueError(
            "the repository holds this case or its hidden tests, so the agent would see them. "
            "Give the repository a folder of its own"
        )
    url = str(start / repo.url) if repo.url and ":" not in repo.url else repo.url
    repo = replace(repo, path=path, hidden=hidden, url=url)
    return replace(case, repo=repo, checks=(*_implied(repo, case.checks), *case.checks))


def flaw_of(case: Case, suite: SuiteFile) -> str | None:
    """Why the suite could never grade the case."""
    if case.repo and suite.hooks.observe:
        return "the world of a repository case is its repository. Remove the `observe` hook"
    for check in (inner for each in (*case.checks, *suite.checks) for inner in each.walk()):
        is_on_status = check.exit_status is not UNSET
        if (is_on_status or check.file or check.diff) and not case.repo:
            return f"`{check.kind}` looks at a repository, and the case `{case.id}` has no `repo`"
        if is_on_status and case.repo and not case.repo.check:
            return "`exit_status` is that of the check command. Give `repo` a `check`"
    return None


def _folder(start: Path, name: str | None) -> str | None:
    if name and not (start / name).is_dir():
        raise ValueError(f"there is no folder `{name}` in {start}")
    return name and str((start / name).resolve())


def _implied(repo: Repo, checks: Sequence[Check]) -> list[Check]:
    is_stated = any(inner.kind == "exit_status" for check in checks for inner in check.walk())
    return [Check(exit_status=0)] if repo.check and not is_stated else []
