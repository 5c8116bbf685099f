"""Suites as pytest tests. Every pytest loads this file, so it imports the rest only on use."""

import re
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from shiphold.pytest_plugin.suite_runner import SuiteRunner

_LAYERS = ("golden", "rubric", "safety", "replay")
_USUAL_NAMES = ("*suite*.yaml", "*suite*.yml")
_SUFFIXES = (".yaml", ".yml", ".json")
_SUITE_KEYS = ("suite", "agent", "cases", "variants", "checks", "expect")
_KEY = r"""(?m)(?:^|[{,-])\s?["']?(\w+)["']?:"""

RESULTS = pytest.StashKey[list[str]]()
"""What a test has played, as JSON, which is how it gets from an xdist worker to the report."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("shiphold_suites", "Patterns of files that are shiphold suites", type="args")
    add = parser.getgroup("shiphold").addoption
    add("--shiphold", action="store_true", help="Also collect suites named like suite.yaml.")
    add("--shiphold-against", metavar="GIT_REF", help="Gate against the agent of this commit.")
    add("--shiphold-baseline-run", action="append", metavar="RUN", help="A run, or `latest`.")
    add(
        "--shiphold-fail-on",
        choices=("hold", "block"),
        default="hold",
        help="With `block`, an undecided hold passes. An unmeasured one never does.",
    )
    add("--shiphold-out", metavar="DIR", help="Where the runs go. Default: .shiphold/runs")
    add("--shiphold-report", metavar="FILE", help="Write all scorecards to this file as JSON.")
    add("--shiphold-markdown", metavar="FILE", help="Write them to this file as Markdown.")


def pytest_configure(config: pytest.Config) -> None:
    for layer in _LAYERS:
        config.addinivalue_line("markers", f"{layer}: in the {layer} layer of an agent's evals")
    if asks_for_results(config):
        start_reporting(config)


def asks_for_suites(config: pytest.Config) -> bool:
    """A baseline applies only to collected suites, so naming one asks for them."""
    option = config.option
    return bool(
        option.shiphold or option.shiphold_against is not None or option.shiphold_baseline_run
    )


def asks_for_results(config: pytest.Config) -> bool:
    option = config.option
    return asks_for_suites(config) or bool(option.shiphold_report or option.shiphold_markdown)


def start_reporting(config: pytest.Config) -> None:
    if not config.pluginmanager.has_plugin("shiphold-reporter"):
        from shiphold.pytest_plugin.reporter import Reporter

        config.pluginmanager.register(Reporter(config), "shiphold-reporter")


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """Patterns are put to the whole project, since a pytest of one folder may rightly meet none."""
    config = session.config
    for pattern in config.getini("shiphold_suites"):
        if not any(_has_match(root, pattern) for root in (config.rootpath, Path.cwd())):
            raise pytest.UsageError(
                f"`{pattern}` in shiphold_suites matches no YAML or JSON file. Correct or remove it"
            )


def _has_match(root: Path, pattern: str) -> bool:
    """Most patterns start at the root, which spares a walk through every folder."""
    from glob import iglob

    direct = (root / name for name in iglob(pattern, root_dir=root))  # noqa: PTH207
    files = chain(direct, root.rglob("*"))
    return any(file.suffix in _SUFFIXES and file.match(pattern) for file in files)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in _SUFFIXES:
        return None
    if not (layers := _wanted_layers(file_path, parent.session)):
        return None
    from shiphold.pytest_plugin.collector import SuiteModule

    return SuiteModule.from_parent(parent, path=file_path, layers=layers)


def _wanted_layers(file: Path, session: pytest.Session) -> tuple[str, ...]:
    """A suite spends money, so it is collected only when something asks for it."""
    config = session.config
    patterns = config.getini("shiphold_suites")
    if any(map(file.match, patterns)):
        return _LAYERS
    if session.isinitpath(file):
        return _LAYERS if _reads_like_a_suite(file) else ()
    if patterns or not any(map(file.match, _USUAL_NAMES)):
        return ()
    words = _LAYERS if asks_for_suites(config) else re.findall(r"\w+", config.option.markexpr)
    layers = tuple(layer for layer in _LAYERS if layer in words)
    return layers if layers and _reads_like_a_suite(file) else ()


def _reads_like_a_suite(file: Path) -> bool:
    """Without parsing it, so that a broken suite is an error and another tool's file is left."""
    from shiphold.wording import nearest

    text = re.sub(" +", " ", file.read_text(encoding="utf-8-sig", errors="replace"))
    meant = (nearest(word.lower(), _SUITE_KEYS, 0.8) for word in set(re.findall(_KEY, text)))
    keys = set(filter(None, meant))
    if any(map(file.match, _USUAL_NAMES)):
        keys.add("suite")  # its name says as much
    return len(keys) > 1


@pytest.hookimpl(optionalhook=True)
def pytest_testnodeready(node: Any) -> None:
    """Under xdist the controller collects nothing, so it cannot know if suites will run."""
    start_reporting(node.config)


@pytest.fixture
def shiphold_agent() -> Any:
    """The agent of the suites that name none. Define it in conftest.py, to return a function."""
    message = (
        "the suite names no agent. Add `agent:` to it, or define a fixture `shiphold_agent` in "
        "conftest.py that returns the function"
    )
    pytest.fail(message, pytrace=False)


@pytest.fixture
def shiphold_gate(request: pytest.FixtureRequest) -> "SuiteRunner":
    """`shiphold.gate`, which fails the test unless the candidate may go ahead."""
    from shiphold.pytest_plugin.suite_runner import SuiteRunner

    return SuiteRunner("gate", request)


@pytest.fixture
def shiphold_run(request: pytest.FixtureRequest) -> "SuiteRunner":
    """`shiphold.run`, which fails the test on a broken bound or when it cannot measure."""
    from shiphold.pytest_plugin.suite_runner import SuiteRunner

    return SuiteRunner("run", request)
