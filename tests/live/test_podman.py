"""The sandbox tests on real Podman, with an image made of this machine's busybox and Python.

SHIPHOLD_PODMAN_ARGS holds any `engine_args` that the machine needs.
"""

import os
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.sandbox.boxes.any_engine import AnyEngine
from tests.sandbox.boxes.conftest import scratch as scratch
from tests.sandbox.boxes.scratch import detail, ended

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        not (shutil.which("podman") and shutil.which("busybox")),
        reason="needs podman and busybox-static",
    ),
]

PYTHON = Path("/usr/bin/python3")


def output(*argv):
    return subprocess.check_output([*map(str, argv)], text=True)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    name = f"localhost/shiphold-test:{os.urandom(4).hex()}"
    archive = tmp_path_factory.mktemp("image") / "root.tar"
    library = output(PYTHON, "-c", "import os; print(os.path.dirname(os.__file__))").strip()
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(shutil.which("busybox"), "bin/busybox")
        for applet in set(output("busybox", "--list").split()) - {"busybox"}:
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
        for path in (PYTHON, library, *re.findall(r"/\S+", output("ldd", PYTHON))):
            tar.add(path)
    output("podman", "import", "--quiet", "--change=ENV PATH=/usr/bin:/bin", archive, name)
    yield name
    output("podman", "rmi", name)


@pytest.fixture
def sandbox(image):
    needs = shlex.split(os.environ.get("SHIPHOLD_PODMAN_ARGS", ""))
    return {"engine": "podman", "image": image, "engine_args": needs}


class TestPodman(AnyEngine):
    def leftovers(self, scratch, seconds):
        images = output("podman", "ps", "--all", "--format={{.Image}}").split()
        return [*super().leftovers(scratch, seconds), *(i for i in images if "shiphold-test" in i)]

    def test_a_missing_image_is_no_fault_of_the_agent(self, project, sandbox):
        sandbox |= {"image": "localhost/shiphold-absent"}
        assert ended(project, "echo done", sandbox) == ("harness_error", None)
        assert "shiphold-absent" in detail(project)

    def test_the_status_of_a_failed_engine_is_a_crash_when_the_agent_gives_it(
        self, project, sandbox
    ):
        assert ended(project, "exit 125", sandbox) == ("crashed", None)
