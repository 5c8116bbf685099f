"""Repository cases as they are loaded: paths made absolute, and what a folder implies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from shiphold.suite.schema.check import Check
from shiphold.suite.schema.fields import listed
from shiphold.suite.schema.repo import Repo, inner_path
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import nearest

CASE_FILES = ("case.yaml", "case.yml", "case.json")


def case_file_in(folder: Path) -> Path | None:
    return next((folder / name for name in CASE_FILES if (folder / name).is_file()), None)


def with_folder_defaults(written: Any, folder: Path) -> Any:
    """What a `case.yaml` says, with the id, `repo/`, `hidden/` and `solution/` of its folder."""
    if not isinstance(written, dict):
        return written
    written = {"id": folder.resolve().name, **written}
    repo = written.get("repo", {} if (folder / "repo").is_dir() else None)
    if not isinstance(repo, dict):
        return written
    implied = {} if "url" in repo else {"path": "repo"}
    implied |= {name: name for name in ("hidden", "solution") if (folder / name).is_dir()}
    return written | {"repo": implied | repo}


def settled(case: Case, repo: Repo, file: Path) -> Case:
    """Paths start at the `file` that the case is in. Raises ValueError for an unsound one."""
    if not (repo.path or repo.url):
        raise ValueError("`repo` needs a `path`, or a `url` and a `commit`")
    if repo.hidden and not repo.check:
        raise ValueError("nothing would run the hidden tests. Give `repo` a `check` command")
    start = file.parent.resolve()
    path, hidden, solution = (_folder(start, n) for n in (repo.path, repo.hidden, repo.solution))
    if path and any(Path(each or start).is_relative_to(path) for each in (start, hidden, solution)):
        raise ValueError(
            "the repository holds this case, its hidden tests or its solution, so the agent would "
            "see them. Give the repository a folder of its own"
        )
    url = str(start / repo.url) if repo.url and ":" not in repo.url else repo.url
    repo = replace(repo, path=path, hidden=hidden, solution=solution, url=url)
    _refuse_misspelt_guards(case.checks, repo)
    return replace(case, repo=repo, checks=(*_implied(repo, case.checks), *case.checks))


def _folder(start: Path, name: str | None) -> str | None:
    if name and not (start / name).is_dir():
        raise ValueError(f"there is no folder `{name}` in {start}")
    return name and str((start / name).resolve())


def _refuse_misspelt_guards(checks: Sequence[Check], repo: Repo) -> None:
    """A path may be absent, to forbid making it. One that is nearly there would guard nothing."""
    limits = (inner.diff for check in checks for inner in check.walk() if inner.diff)
    guards = {inner_path(each) for limit in limits for each in listed(limit.must_not_change)}
    for guard in sorted(guard for guard in guards if repo.path and not {*guard} & {*"*?["}):
        if not any(Path(top, guard).exists() for top in filter(None, (repo.path, repo.hidden))):
            meant = _nearest_path(Path(repo.path or ""), guard)
            if meant and meant not in guards:
                raise ValueError(
                    f"the repository has no `{guard}` for `must_not_change` to guard. Did you mean "
                    f"`{meant}`? To forbid making it, write `**/{guard}`"
                )


def _nearest_path(root: Path, name: str) -> str | None:
    """A path that differs from this one in its first missing step, and only a little."""
    steps = name.split("/")
    for depth, step in enumerate(steps):
        if (folder := root.joinpath(*steps[:depth])).is_dir() and not (folder / step).exists():
            near = nearest(step, (each.name for each in folder.iterdir()), 0.8)
            return "/".join([*steps[:depth], near, *steps[depth + 1 :]]) if near else None
    return None


def _implied(repo: Repo, checks: Sequence[Check]) -> list[Check]:
    is_stated = any(inner.kind == "exit_status" for check in checks for inner in check.walk())
    return [Check(exit_status=0)] if repo.check and not is_stated else []
