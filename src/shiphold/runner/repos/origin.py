"""Where a case's repository comes from, and the history that the agent is given."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock

from shiphold.records.folder import RUNS
from shiphold.records.gitignore import ignored_by_git
from shiphold.sandbox.boxes.engine import SandboxFailed
from shiphold.sandbox.process import Process
from shiphold.suite.schema.repo import Repo

CACHE = RUNS.with_name("repos")
UNCONFIGURED = {
    "PATH": os.environ.get("PATH", os.defpath),
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
"""In this environment git has no hooks, filters or helpers for a repository's files to name."""

_AUTHOR = ("-c", "user.name=shiphold", "-c", "user.email=shiphold@localhost")


async def on_host(folder: Path, *argv: str | Path, env: Mapping[str, str] = UNCONFIGURED) -> None:
    process = await Process.start([*map(str, argv)], folder, False, env)
    try:
        process.stdin.close()
        finished = await process.finish()
    finally:
        process.close()
    if finished.status:
        raise SandboxFailed(f"the repository was not prepared: `{argv[0]}` {finished.complaint}")


async def source_of(repo: Repo, suite_folder: Path) -> Path:
    """The folder with its files. Those of a commit are fetched once, and kept."""
    if repo.path:
        return Path(repo.path)
    assert repo.url is not None
    assert repo.commit is not None
    cache = ignored_by_git(suite_folder / CACHE)
    async with filelock.AsyncFileLock(cache / f"{repo.commit}.lock", run_in_executor=False):
        if not (cache / repo.commit).is_dir():
            with TemporaryDirectory(dir=cache) as draft:
                await _fetch(repo.url, repo.commit, Path(draft))
                await asyncio.to_thread(Path(draft, "files").rename, cache / repo.commit)
    return cache / repo.commit


async def start_history(folder: Path) -> None:
    """One commit, since the real history may hold the answer."""
    git = ("git", "--git-dir=.git", "--work-tree=.", *_AUTHOR)
    await on_host(folder, "git", "init", "--quiet", "--template=", "--initial-branch=main")
    await on_host(folder, *git, "add", "--all", "--force")
    await on_host(folder, *git, "-c", "gc.auto=0", "commit", "-qm", "Start", "--allow-empty")


async def _fetch(url: str, commit: str, draft: Path) -> None:
    """Only the fetch has the user's settings, for credentials and proxies."""
    own = {name: text for name, text in os.environ.items() if name != "GIT_INDEX_FILE"}
    git = ("git", "--git-dir=history", "--work-tree=files")
    (draft / "files").mkdir()
    await on_host(draft, "git", "init", "--quiet", "--bare", "--template=", "history")
    fetch = ("fetch", "--quiet", "--depth=1", "--no-tags", "--", url, commit)
    await on_host(draft, *git, *fetch, env=own | {"GIT_TERMINAL_PROMPT": "0"})
    await on_host(draft, *git, "checkout", "--quiet", "--detach", commit)
