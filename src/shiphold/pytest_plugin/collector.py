"""A suite file as a module with one test, so that fixtures and their parameters work as usual."""

from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import pytest

from shiphold.errors import ShipholdError
from shiphold.gating.scorecards import Unscored
from shiphold.pytest_plugin import start_reporting
from shiphold.pytest_plugin.agent_fixture import refuse_changed_fixture
from shiphold.pytest_plugin.suite_runner import SuiteRunner
from shiphold.records.manifest import Command
from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.suite_file import SuiteFile
from shiphold.suite.simulators import simulators_to_play


class SuiteModule(pytest.Module):
    def __init__(self, *, layers: tuple[str, ...], **details: Any) -> None:
        super().__init__(**details)
        self.obj = ModuleType(self.path.stem)
        self.obj.__file__ = str(self.path)
        self._layers = layers

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        start_reporting(self.config)
        try:
            written = read_suite_file(self.path)
        except ShipholdError as error:
            raise self.CollectError(Unscored.of(self.name, error).message) from None
        if written.layer not in self._layers:
            return []
        self.add_marker(written.layer)
        self.extra_keyword_matches.add(written.suite or self.path.stem)
        baseline = {
            "against": self.config.getoption("shiphold_against"),
            "baseline_run": self.config.getoption("shiphold_baseline_run"),
        }
        command: Command = "gate" if _has_several(written) or any(baseline.values()) else "run"
        for simulator in simulators_to_play(written):
            options = {**baseline, "simulator": simulator}
            test = _test(command, options, needs_agent=_needs_agent(written))
            vars(test)["__test__"] = True  # whatever `python_functions` says
            setattr(self.obj, f"{command} with {simulator}" if simulator else command, test)
        return super().collect()


def _test(command: Command, options: dict[str, Any], *, needs_agent: bool) -> Callable[..., None]:
    def as_written(request: pytest.FixtureRequest) -> None:
        SuiteRunner(command, request)(request.path, **options)

    def with_agent(request: pytest.FixtureRequest, shiphold_agent: object) -> None:
        if options["against"]:
            refuse_changed_fixture(request, options["against"])
        SuiteRunner(command, request)(request.path, agent=shiphold_agent, **options)

    return with_agent if needs_agent else as_written


def _has_several(written: SuiteFile) -> bool:
    return len(written.variants) > 1 or _is_only_a_matrix(written)


def _needs_agent(written: SuiteFile) -> bool:
    each_has_one = written.variants and all(variant.agent for variant in written.variants)
    return not (written.agent or each_has_one or _is_only_a_matrix(written))


def _is_only_a_matrix(written: SuiteFile) -> bool:
    return written.matrix is not None and not (written.agent or written.variants)
