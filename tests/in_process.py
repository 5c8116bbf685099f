"""The command, called in the test's own process, which spares it the interpreter's start."""

import os
import re
import shlex
import tempfile
from contextlib import chdir
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from shiphold.cli import cli
from tests.conftest import Project, Ran

_PLAIN = re.compile(r"shiphold(?: +[\w./@=,:-]+| +'[^']*'| +\"[^\"$`\\]*\")+(?: +#.*)?")


def plain_words(line):
    """The arguments in a line that calls the command and leaves the shell nothing else to do."""
    return shlex.split(line, comments=True)[1:] if _PLAIN.fullmatch(line) else None


class InProcess(Project):
    def shiphold(self, *args):
        ran = self.invoke(*args)
        return Ran(ran.exit_code, ran.stdout, ran.stderr)

    def invoke(self, *args):
        with (
            chdir(self.folder),
            patch.dict(os.environ, self.env, clear=True),
            patch.object(tempfile, "tempdir", self.env.get("TMPDIR")),
        ):
            return CliRunner(capture="fd").invoke(cli, [*map(str, args)], catch_exceptions=False)

    def installed(self, *args):
        """The real command, for what a process settles as it starts, such as `PYTHONPATH`."""
        return super().shiphold(*args)


@pytest.fixture
def project(tmp_path):
    """Takes the place of the usual `project` in the modules and conftests that import it."""
    return InProcess(tmp_path)
