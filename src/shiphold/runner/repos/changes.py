"""What differs between a repository as it was handed over and as the agent left it."""

import os
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from shiphold import values
from shiphold.records.work import ChangedFile, Work
from shiphold.runner.repos.origin import UNCONFIGURED
from shiphold.runner.repos.tree import Tree, Unreadable

MAX_FILES = 2000
MAX_BYTES = 256 * 2**20
MAX_DIFF_BYTES = 4 * 2**20
_TOOL_SECONDS = 60


def changed_names(old: Tree, new: Tree, tracked: Collection[str], rules: Path) -> list[str]:
    """`rules` is a repository with the `.gitignore` files from before the agent ran."""
    names = {name for name in old.names | new.names if not old.agrees_with(new, name)}
    names -= _ignored(names.difference(tracked), rules)
    if len(names) > MAX_FILES:
        raise Unreadable(f"it changed {len(names):,} files, and the limit is {MAX_FILES:,}")
    if sum(map(new.size, names & new.names)) > MAX_BYTES:
        raise Unreadable(f"the files that it changed are over {MAX_BYTES >> 20} MiB")
    return sorted(names)


def describe(old: Tree, new: Tree, names: Iterable[str], wanted: Iterable[str]) -> Work:
    """The record of these changes, with the contents of the `wanted` files too."""
    parts, changed, size = [], [], 0
    files = {name: _contents(new, name) for name in wanted}
    for name in names:
        body, lines = _body(old, new, name)
        parts.append(_header(old, new, name) + body)
        changed.append(ChangedFile(_readable(name), _change(old, new, name), lines))
        if (size := size + len(parts[-1])) > MAX_DIFF_BYTES:
            raise Unreadable(f"its diff is over {MAX_DIFF_BYTES >> 20} MiB")
    room = MAX_DIFF_BYTES
    for name in new.names.intersection(names):
        if (room := room - new.size(name)) >= 0:
            files[_readable(name)] = _contents(new, name)
    return Work("".join(parts), changed, files, None)


def _ignored(names: Collection[str], rules: Path) -> set[str]:
    asked = b"".join(os.fsencode(f"./{name}\0") for name in names)
    argv = ["git", "-C", str(rules), "check-ignore", "--no-index", "-z", "--stdin"]
    found = _output(argv, asked) if names else b""
    return {os.fsdecode(name).removeprefix("./") for name in found.split(b"\0")}


def _change(old: Tree, new: Tree, name: str) -> Literal["added", "changed", "removed"]:
    return "added" if name not in old.names else "changed" if name in new.names else "removed"


def _header(old: Tree, new: Tree, name: str) -> str:
    was, now = old.mode(name), new.mode(name)
    title = f"diff --git {_label('a', name)} {_label('b', name)}\n"
    if was is None or now is None:
        return title + (f"new file mode {now}\n" if now else f"deleted file mode {was}\n")
    return title + (f"old mode {was}\nnew mode {now}\n" if was != now else "")


def _body(old: Tree, new: Tree, name: str) -> tuple[str, int | None]:
    """The hunks, and how many lines they add and remove."""
    was, now = (_side(tree, name) for tree in (old, new))
    a = _label("a", name) if name in old.names else os.devnull
    b = _label("b", name) if name in new.names else os.devnull
    if was is None or now is None:
        return f"Binary files {a} and {b} differ\n", None
    (before := old.root.with_name(f"side-{os.urandom(8).hex()}")).write_bytes(was)
    try:
        hunks = _output(["diff", "-a", "-u", "-L", a, "-L", b, str(before), "-"], now)
    finally:
        before.unlink()
    lines = sum(line.startswith((b"+", b"-")) for line in hunks.split(b"\n")[2:])
    return hunks.decode(errors="replace"), lines


def _side(tree: Tree, name: str) -> bytes | None:
    return (tree.link(name) or tree.text(name)) if tree.mode(name) else b""


def _contents(tree: Tree, name: str) -> str | bool:
    text = tree.text(name)
    return tree.holds(name) if text is None else text.decode()


def _label(side: str, name: str) -> str:
    """A name with a line break in it could pass for a part of the diff."""
    label = f"{side}/{_readable(name)}"
    return label if label.isprintable() else values.show(label)


def _readable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _output(argv: list[str], stdin: bytes) -> bytes:
    """Both tools exit with 0 or 1 when they have done their job."""
    done = subprocess.run(
        argv, input=stdin, capture_output=True, env=UNCONFIGURED, timeout=_TOOL_SECONDS
    )
    if done.returncode not in (0, 1):
        raise Unreadable(done.stderr.decode(errors="replace").strip())
    return done.stdout
