"""The command, called in the test's own process, which spares it the interpreter's start."""

import os
import tempfile
from contextlib import chdir
from unittest.mock import patch

from click.testing import CliRunner

from shiphold.cli import cli
from tests.conftest import Project, Ran


class InProcess(Project):
    def shiphold(self, *args):
        with (
            chdir(self.folder),
            patch.dict(os.environ, self.env, clear=True),
            patch.object(tempfile, "tempdir", self.env.get("TMPDIR")),
        ):
            ran = CliRunner(capture="fd").invoke(cli, [*map(str, args)], catch_exceptions=False)
        return Ran(ran.exit_code, ran.stdout, ran.stderr)

    def installed(self, *args):
        """The real command, for what a process settles as it starts, such as `PYTHONPATH`."""
        return super().shiphold(*args)
