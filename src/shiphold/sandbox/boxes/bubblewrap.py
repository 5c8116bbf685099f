"""Sandboxes made by bubblewrap, from the programs that the host has installed."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shiphold.sandbox.boxes.box import PROGRAMS
from shiphold.sandbox.boxes.engine import Engine, Launch, Mount
from shiphold.sandbox.boxes.files import NOBODY, owner
from shiphold.sandbox.process import Process
from shiphold.sandbox.startup.sitecustomize import SHIPHOLD
from shiphold.suite.schema.sandbox import Sandbox

_USER = "1000"
_ISOLATION = (
    *("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--as-pid-1", "--die-with-parent", "--new-session"),
    *("--proc", "/proc", "--dev", "/dev"),
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/ca-trust")
_PYTHON_PARTS = ("bin", "include", "lib", "lib64", "pyvenv.cfg")
_BESIDE_PYTHON = ("share", "man", ".gitignore", ".lock", "CACHEDIR.TAG")
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s*(\d+) kB", re.MULTILINE)
_LOOK_SECONDS = 0.1


class Bubblewrap(Engine):
    """`python` is a baseline's own, which takes the place of the one that runs shiphold."""

    def __init__(self, settings: Sandbox, project: Path, python: Path | None = None) -> None:
        if (program := shutil.which("bwrap")) is None:
            raise ValueError(
                "there is no sandbox here. On Linux, install bubblewrap (apt install bubblewrap). "
                "Or install Podman or Docker, and name an `image` in `sandbox`"
            )
        self._settings = settings
        self._start = [program, *_ISOLATION, *_system(project)]
        self.mounts = list(_parts_of(python.parent.parent if python else Path(sys.prefix)))
        path = f"{Path(python or sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        self.environment = {"PATH": path}
        # Each program on the way would load the locale. The limit's flag is -p in dash, else -u.
        limit = f"ulimit -u {settings.processes} 2>/dev/null || ulimit -p {settings.processes}"
        self.prelude = ["export LANG=C.UTF-8", "ulimit -c 0", f"{limit} || exit 1"]

    def argv(self, launch: Launch) -> list[str]:
        options, wrappers = _unprivileged()
        resolver = ("--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
        return [
            *self._start,
            *options,
            *(resolver if launch.network else ["--unshare-net"]),
            *(word for mount in launch.mounts for word in _bind(mount)),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", launch.folder, "--"),
            *wrappers,
            *launch.argv,
        ]

    def admit(self, process: Process) -> None:
        """Only the owner of a pipe can open it by a name such as /dev/stderr."""
        with suppress(OSError):  # it has ended
            for number in range(3):
                os.chown(f"/proc/{process.pid}/fd/{number}", *owner())

    async def guard(self, process: Process) -> str | None:
        """Without a cgroup, nothing else limits the memory of several processes together."""
        import psutil

        await asyncio.sleep(_LOOK_SECONDS)
        with suppress(psutil.Error, IndexError, OSError):  # it has ended
            table = Path(f"/proc/{psutil.Process(process.pid).children()[0].pid}/root/proc")
            while _kilobytes(table) <= self._settings.memory_mb * 1024:
                await asyncio.sleep(_LOOK_SECONDS)
            return f"it used more than {self._settings.memory_mb:,} MB of memory"
        return None


def _unprivileged() -> tuple[list[str], list[str]]:
    """Options of bubblewrap, and programs that go ahead of the command.

    A namespace that root makes only gives root another number: it would still own the host's
    files, and have no limit on processes. So root becomes nobody first.
    """
    if os.getuid() != 0:
        return ["--unshare-user", "--uid", _USER, "--gid", _USER], []
    return ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"], [
        # The first process stays root's, or bubblewrap's death could not send it a signal.
        *("/bin/sh", "-c", '"$@"; exit $?', "first"),
        *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
        *("--inh-caps=-all", "--"),
        *("unshare", f"--map-user={_USER}", f"--map-group={_USER}", "--"),
    ]


def _system(project: Path) -> Iterator[str]:
    for path in map(Path, (*_SYSTEM, *_SYSTEM_SETTINGS)):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            yield from _bind(Mount(path, str(path)))
    for name in ("passwd", "group", "hosts"):
        yield from ("--dir", "/etc", "--symlink", f"{PROGRAMS}/{name}", f"/etc/{name}")
    if any(map(project.is_relative_to, _SYSTEM)):  # as /usr/src/app is
        yield from ("--tmpfs", str(project))


def _parts_of(environment: Path) -> Iterator[Mount]:
    """A Python with its packages, in few mounts since each takes time. A prefix may hold more."""
    yield Mount(Path(SHIPHOLD), SHIPHOLD)  # pytest loads it, and an editable install is elsewhere
    for prefix in dict.fromkeys((Path(sys.base_prefix), environment)):
        names = {entry.name for entry in prefix.iterdir()}
        parts = [prefix / name for name in _PYTHON_PARTS if name in names]
        is_only_python = names <= {*_PYTHON_PARTS, *_BESIDE_PYTHON}
        yield from (Mount(part, str(part)) for part in ([prefix] if is_only_python else parts))


def _bind(mount: Mount) -> list[str]:
    # Left to itself, bubblewrap makes the folders on the way for their owner alone.
    way = ["--dir", mount.target.rpartition("/")[0] or "/"]
    return [*way, "--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]


def _kilobytes(table: Path) -> int:
    total = 0
    for entry in table.iterdir():
        with suppress(OSError):
            if entry.name.isdecimal():
                total += sum(map(int, _RESIDENT.findall((entry / "status").read_bytes())))
    return total
