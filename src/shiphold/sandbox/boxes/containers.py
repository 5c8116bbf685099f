"""Sandboxes that are containers. Podman and Docker take the same command line."""

import os
import shutil
from pathlib import Path

from shiphold.sandbox.boxes.box import PROGRAMS
from shiphold.sandbox.boxes.engine import Engine, Launch, Mount
from shiphold.sandbox.boxes.files import owner
from shiphold.suite.schema.sandbox import Sandbox

_ISOLATION = (
    *("--rm", "--interactive", "--pull=never", "--log-driver=none", "--stop-timeout=0"),
    *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--hostname=sandbox"),
)
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
"""Both engines pass these in unasked, and they may hold a password."""


class Containers(Engine):
    def __init__(self, settings: Sandbox) -> None:
        names = [settings.engine] if settings.engine else ["podman", "docker"]
        if (program := next(filter(None, map(shutil.which, names)), None)) is None:
            raise ValueError(
                f"an `image` needs {' or '.join(names)}, which is not installed. Install it, or "
                "on Linux install bubblewrap and leave out `image` and `engine`"
            )
        self._program = program
        self._settings = settings

    def argv(self, launch: Launch) -> list[str]:
        settings, (program, *arguments) = self._settings, launch.argv
        unset = [f"--env={name}=" for proxy in _PROXIES for name in (proxy, proxy.upper())]
        return [
            *(self._program, "run", f"--name={launch.name}", *_ISOLATION, *self._user()),
            *([] if launch.network else ["--network=none", *unset]),
            *(f"--{limit}={settings.memory_mb}m" for limit in ("memory", "memory-swap")),
            f"--pids-limit={settings.processes}",
            *map(_volume, [*launch.mounts, _user_names(launch)]),
            *settings.engine_args,
            *(f"--workdir={launch.folder}", f"--entrypoint={program}"),
            *(str(settings.image), *arguments),
        ]

    def removal(self, launch: Launch) -> list[str]:
        return [self._program, "rm", "--force", "--volumes", launch.name]

    def _user(self) -> list[str]:
        is_rootless_podman = Path(self._program).name == "podman" and os.getuid() != 0
        return ["--user={}:{}".format(*owner()), *["--userns=keep-id"] * is_rootless_podman]


def _user_names(launch: Launch) -> Mount:
    """Docker gives a user's number no name, and programs such as gemini fail without one."""
    programs = next(mount.source for mount in launch.mounts if mount.target == PROGRAMS)
    return Mount(programs / "passwd", "/etc/passwd")


def _volume(mount: Mount) -> str:
    return f"--volume={mount.source}:{mount.target}:{'rw' if mount.writable else 'ro'}"
