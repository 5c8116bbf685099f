"""Plays a suite inside a test, and fails the test as the command would fail."""

import os
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import click
import pytest
from msgspec.structs import replace

from shiphold.errors import ShipholdError
from shiphold.gating.loop import play
from shiphold.gating.options import Options
from shiphold.gating.scorecards import Result, Scorecards, Unscored
from shiphold.gating.suites import was_interrupted
from shiphold.pytest_plugin import RESULTS, start_reporting
from shiphold.records.folder import RUNS
from shiphold.records.manifest import Command
from shiphold.render import terminal
from shiphold.render.sheet_text import plain
from shiphold.scorecard.model import Scorecard


class SuiteRunner:
    def __init__(self, command: Command, request: pytest.FixtureRequest) -> None:
        self._command: Command = command
        self._request = request
        self._config = request.config
        start_reporting(request.config)

    def __call__(self, suite: str | PathLike[str], **options: Any) -> Scorecard:
        """The path starts at the test's folder. `baseline` and `candidate` may be functions."""
        result = self._play(self._request.path.parent / suite, options)
        self._record(result)
        fail_on = self._config.getoption("shiphold_fail_on")
        if isinstance(result, Unscored) or result.exit_status(fail_on):
            pytest.fail(_failure(result), pytrace=False)
        return result

    def _play(self, path: Path, options: dict[str, Any]) -> Result:
        if not options.get("resume"):
            options = {"out": self._new_folder(), **options}
        try:
            card = play(self._command, path, Options.parse(options))
        except (ShipholdError, OSError) as error:
            return Unscored.of(path.name, error)
        if was_interrupted(card):  # the run took the Ctrl-C that was meant for pytest too
            self._request.session.shouldstop = "shiphold was interrupted"
        return card

    def _new_folder(self) -> Path:
        """With more chance in its name than usual, since workers start in the same second."""
        runs: Path = self._config.invocation_params.dir / (self._config.option.shiphold_out or RUNS)
        folder = runs / f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(5).hex()}"
        is_home = Path.cwd() == self._config.invocation_params.dir
        return folder.relative_to(Path.cwd()) if is_home and Path.cwd() in runs.parents else folder

    def _record(self, result: Result) -> None:
        if isinstance(result, Scorecard):
            self._request.node.user_properties.append(("shiphold_run", result.run))
            result = replace(result, run=result.run and str(Path(result.run).absolute()))
        self._request.node.stash.setdefault(RESULTS, []).append(Scorecards.of([result]).to_json())


def _failure(result: Result) -> str:
    """The first line is all that pytest's short summary shows."""
    if isinstance(result, Unscored):
        return f"error: {result.message}"
    headline = plain(f"{result.verdict}".upper() + f": {result.reasons[0].message}")
    return f"{headline}\n\n{click.unstyle(terminal.render(result))}"
