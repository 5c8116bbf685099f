"""A scratch project, driven through the installed command."""

import gc
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

SHIPHOLD = Path(sys.executable).with_name("shiphold")
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle ones spin, for a quarter of a command's CPU
gc.set_threshold(100_000)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # the tests' imports stay to the end, so no collection need walk through them


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def card(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [reason["code"] for reason in self.card["reasons"]]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.env = dict(os.environ)
        self.program = SHIPHOLD

    def write(self, name, content):
        """Text is written dedented, and anything else as JSON, which is YAML too."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = dedent(content) if isinstance(content, str) else json.dumps(content)
        path.write_text(text, encoding="utf-8")
        return path

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def start(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(
            [self.program, *map(str, args)], cwd=self.folder, env=self.env, **pipes
        )

    def finish(self, process):
        try:
            stdout, stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        assert "Traceback" not in stderr, stderr
        return Ran(process.returncode, stdout, stderr)

    def shiphold(self, *args):
        return self.finish(self.start(*args))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data in ../shared/data is not here")
    return SHARED_DATA
