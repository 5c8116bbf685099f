"""A case's repository once it is set up: what each trial copies, and is compared with."""

import asyncio
import subprocess
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from shiphold.records.work import CheckRun, Work
from shiphold.runner.repos.changes import changed_names, describe
from shiphold.runner.repos.origin import on_host, source_of, start_history
from shiphold.runner.repos.tree import Tree, Unreadable
from shiphold.sandbox.boxes import files
from shiphold.sandbox.boxes.box import Box, Command
from shiphold.sandbox.boxes.engine import SandboxFailed
from shiphold.suite.loaded import Suite
from shiphold.suite.repo_files import check_hash, names_in
from shiphold.suite.schema.fields import listed
from shiphold.suite.schema.repo import inner_path
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import clip

_ALWAYS_IGNORED = b"__pycache__/\n.pytest_cache/\n"
_OUTPUT_BYTES = 2**14

T = TypeVar("T")
NewBox = Callable[[], AbstractAsyncContextManager[Box]]


class Pristine:
    """It keeps its files in `place`, which is the caller's to remove."""

    def __init__(self, case: Case, suite: Suite, place: Path, new_box: NewBox) -> None:
        assert case.repo is not None
        self.folder, self._rules = place / "work", place / "rules"
        self._repo, self._suite_folder, self._new_box = case.repo, suite.folder, new_box
        checks = [inner for check in (*case.checks, *suite.checks) for inner in check.walk()]
        self._wanted = [inner_path(check.file.path) for check in checks if check.file]

    async def prepare(self) -> None:
        """Raises SandboxFailed when it cannot be fetched or set up."""
        try:
            async with asyncio.timeout(self._repo.setup_timeout):
                await self._set_up()
            await self._take_stock()
        except TimeoutError:
            message = f"the repository was not set up within {self._repo.setup_timeout:g} s"
            raise SandboxFailed(message) from None
        except (Unreadable, OSError) as error:
            raise SandboxFailed(f"the repository was not prepared: {error}") from None

    async def copy_into(self, box: Box) -> None:
        await on_host(box.work, "cp", "-a", f"{self.folder}/.", ".")
        box.has_repository = True

    async def inspect(self, left: Path) -> Work:
        """The check runs on the changes that the diff shows, and on no others."""
        tree, names, work = await _blaming_the_agent(self._compare, left)
        if self._repo.check is None:
            return work
        async with self._new_box() as box:
            await self.copy_into(box)
            await _blaming_the_agent(self._apply, tree, names, box.work)
            status, output = await _shell(box, self._repo.check, self._repo.check_timeout)
        return replace(work, check=CheckRun(status, output, self._check_hash))

    async def rehearse(self, written: str | None) -> Work:
        if written is None:
            return await self.inspect(self.folder)
        async with self._new_box() as box:
            await self.copy_into(box)
            await asyncio.to_thread(files.carry, names_in(written), Path(written), box.work)
            return await self.inspect(box.work)

    async def _set_up(self) -> None:
        repo, source = self._repo, await source_of(self._repo, self._suite_folder)
        self._tracked = set(await asyncio.to_thread(names_in, source))
        async with self._new_box() as box:
            await asyncio.to_thread(files.carry, self._tracked, source, box.work)
            await start_history(box.work)
            await on_host(box.work, "chown", "-R", "{}:{}".format(*files.owner()), ".git")
            for command in listed(repo.setup):
                status, output = await _shell(box, command, None, network=repo.setup_network)
                if status != 0:
                    ending = "did not end" if status is None else f"exited with {status}"
                    raise SandboxFailed(f"the setup command `{command}` {ending}: {output}")
            box.work.rename(self.folder)

    async def _take_stock(self) -> None:
        self._tree = await asyncio.to_thread(Tree, self.folder)
        self._check_hash = await asyncio.to_thread(check_hash, self._repo)
        await on_host(self.folder.parent, "git", "init", "--quiet", "--template=", self._rules)
        files.write(self._rules, ".git/info/exclude", _ALWAYS_IGNORED)
        rules = [name for name in self._tree.names if name.rpartition("/")[2] == ".gitignore"]
        files.carry(filter(self._tree.is_file, rules), self.folder, self._rules)

    def _compare(self, left: Path) -> tuple[Tree, list[str], Work]:
        tree = Tree(left)
        names = changed_names(self._tree, tree, self._tracked, self._rules)
        return tree, names, describe(self._tree, tree, names, self._wanted)

    def _apply(self, tree: Tree, names: Sequence[str], copy: Path) -> None:
        for name in set(names) - tree.names:
            (copy / name).unlink()
        files.carry(tree.names.intersection(names), tree.root, copy)
        if hidden := self._repo.hidden:
            files.carry(names_in(hidden), Path(hidden), copy)


async def _blaming_the_agent(work: Callable[..., T], *args: object) -> T:
    """Were this retried, an agent could spoil its repository to get another try."""
    try:
        return await asyncio.to_thread(work, *args)
    except (OSError, RecursionError, subprocess.TimeoutExpired) as error:
        raise Unreadable(clip(str(error), 300)) from None


async def _shell(
    box: Box, command: str, seconds: float | None, *, network: bool = False
) -> tuple[int | None, str]:
    """The status, or None if it had to be stopped, and the end of what it wrote."""
    argv = ["/bin/sh", "-ec", f"exec 2>&1\n{command}"]
    async with box.start(Command(argv, network=network)) as running:
        try:
            finished = await asyncio.wait_for(running.finish(), seconds)
        except TimeoutError:
            return None, f"{_tail(running.stdout)}\n(stopped after {seconds:g} s)".strip()
    if finished.flooded:
        return None, finished.complaint
    return finished.status, f"{_tail(finished.stdout)}\n{finished.stderr}".strip()


def _tail(output: bytes) -> str:
    """Whole lines, so that a secret is never cut into a piece that is missed."""
    if len(output) > _OUTPUT_BYTES:
        output = output[-_OUTPUT_BYTES:].partition(b"\n")[2]
    return output.decode(errors="replace").strip()
