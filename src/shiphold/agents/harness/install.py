"""Where a sandbox finds one version of a CLI. shiphold downloads none."""

import os
import shlex
import shutil
from pathlib import Path

from msgspec.structs import replace

from shiphold.sandbox.boxes.box import Box, Command
from shiphold.sandbox.boxes.engine import Mount
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.harness import VERSION

_MODULES = "/shiphold/harness/node_modules"
_NO_CLOUD = {"AWS_EC2_METADATA_DISABLED": "true", "METADATA_SERVER_DETECTION": "none"}


class Install:
    """The image's, or else a folder that npm has filled. `folder` is the suite's."""

    def __init__(self, spec: AgentSpec, package: str, folder: Path) -> None:
        name, self._version = str(spec.harness), spec.version
        self._mounts: list[Mount] = []
        self._path: list[str] = []
        self._is_absent = False
        if spec.box and (image := spec.box.image):
            self.program = name
            self.remedy = (
                f"Build {image} from shiphold's containers/{name}.Containerfile, "
                f"with `--build-arg VERSION={self._version}`"
            )
            return
        prefix = folder / Path(spec.install).expanduser() if spec.install else _usual_place(spec)
        npm = ["npm", "install", "--prefix", str(prefix), f"{package}@{self._version}"]
        self.remedy = f"Run `{shlex.join(npm)}`"
        self.program = f"{_MODULES}/.bin/{name}"  # never one that the host has on its PATH
        # Nothing else of the folder is shown, since it may be a project with its cases.
        modules = (prefix / "node_modules").resolve()
        self._mounts.append(Mount(modules, _MODULES))
        self._is_absent = not (modules / ".bin" / name).exists()
        self._add_node()

    def equip(self, command: Command) -> Command:
        """The command with all that the CLI needs to start."""
        return replace(
            command, env={**_NO_CLOUD, **command.env}, mounts=self._mounts, path=self._path
        )

    async def fault(self, box: Box) -> str | None:
        """Why the sandbox does not have the version that the suite pins, if it does not."""
        if self._is_absent:
            return "it is not installed"
        finished = await box.run(self.equip(Command([self.program, "--version"])))
        found = VERSION.search(finished.stdout.decode(errors="replace"))
        if finished.status != 0 or found is None:
            return f"asked for its version, it {finished.complaint}"
        return None if found[0] == self._version else f"it has {found[0]}"

    def _add_node(self) -> None:
        """A version manager keeps it where the sandbox would not see it."""
        found = shutil.which("node")
        if found and not (node := Path(found).resolve()).is_relative_to("/usr"):
            self._mounts.append(Mount(node, str(node)))
            self._path.append(str(node.parent))


def _usual_place(spec: AgentSpec) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    return cache / "shiphold" / "harnesses" / f"{spec.harness}-{spec.version}"
