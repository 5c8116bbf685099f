"""Gathers what the tests played, here or in xdist's workers, into one summary and one report."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from shiphold.pytest_plugin import RESULTS, asks_for_results, asks_for_suites

if TYPE_CHECKING:
    from shiphold.gating.scorecards import Result

_SUITE_NODE = r"\.(ya?ml|json)(::(gate|run)([\[ ].*)?)?$"
_HOLD, _BAD_INPUT = 4, 2
_NO_FAILURE = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")
_NO_SUITE = (
    "no suite was run. Name its file, or give --shiphold for the files named like suite.yaml, "
    "and see that nothing deselects or skips it"
)


class Reporter:
    """Any xdist controller has one, so it too imports nothing until there is a result."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._played: dict[str, list[str]] = {}
        self._failed: dict[str, str] = {}
        self._complaint: str | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if played := item.stash.get(RESULTS, None):
            vars(report)["shiphold"] = list(played)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if played := getattr(report, "shiphold", None):
            self._played[report.nodeid] = played
        else:
            self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed and re.search(_SUITE_NODE, report.nodeid):
            self._failed[report.nodeid] = report.longreprtext.strip().rpartition("\n")[2]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._played:
            import click

            from shiphold.render import terminal

            terminalreporter.section("shiphold")
            terminalreporter.line(click.unstyle(terminal.summary(*self._results())))
        if self._complaint:
            terminalreporter.line(f"ERROR: shiphold: {self._complaint}", red=True)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        is_worker = hasattr(self._config, "workerinput")
        if is_worker or any(self._config.getoption(name, None) for name in _RUNS_NO_TEST):
            return
        if exitstatus in _NO_FAILURE and self._ran_nothing_asked_for():
            self._complaint, session.exitstatus = _NO_SUITE, pytest.ExitCode.USAGE_ERROR
        self._write_reports(_ended_early(session, exitstatus))

    def _ran_nothing_asked_for(self) -> bool:
        """A test that uses a fixture can fill a report, but takes no baseline from the options."""
        if asks_for_suites(self._config):
            return not any(re.search(_SUITE_NODE, test) for test in self._played)
        return asks_for_results(self._config) and not self._played

    def _write_reports(self, ended_early: bool) -> None:
        report, markdown = self._path("shiphold_report"), self._path("shiphold_markdown")
        if not (report or markdown):
            return
        from shiphold.gating.scorecards import Scorecards, Unscored
        from shiphold.render import files

        results = self._results()
        if ended_early:
            results.append(Unscored("pytest", "it stopped before all tests had run", _HOLD))
        if self._complaint or not results:
            results.append(Unscored("pytest", "no suite was run", _HOLD))
        if report:
            files.write(report, Scorecards.of(results).to_json() + "\n")
        files.write_reports(results, markdown)

    def _path(self, option: str) -> Path | None:
        name: str | None = self._config.getoption(option)
        return self._config.invocation_params.dir / name if name else None

    def _results(self) -> list["Result"]:
        """In the order of the tests' ids, which does not depend on the workers."""
        from shiphold.gating.scorecards import Scorecards, Unscored, told_apart

        played = [
            (test, result)
            for test, records in sorted(self._played.items())
            for record in records
            for result in Scorecards.from_json(record).results
        ]
        failed = [Unscored(test, why, _BAD_INPUT) for test, why in sorted(self._failed.items())]
        return [*told_apart(played), *failed]


def _ended_early(session: pytest.Session, exitstatus: int) -> bool:
    broken_off = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
    return bool(session.shouldfail or session.shouldstop or exitstatus in broken_off)
