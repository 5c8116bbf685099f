import json
from contextlib import contextmanager

import pytest
import uvloop

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_suite


@pytest.fixture
def grader_of(tmp_path):
    """Opens a suite file made of these keys, and yields its cases and their grader."""

    @contextmanager
    def open_grader(**keys):
        file = tmp_path / "suite.yaml"
        base = {"agent": {"command": ["cat"]}, "hooks": {"observe": {"command": ["cat"]}}}
        file.write_text(json.dumps(base | keys, indent=2))
        suite = load_suite(file)
        with Workspace(suite.folder) as workspace:
            yield suite.cases, Grader(suite, workspace)

    return open_grader


@pytest.fixture
def grade_with():
    async def watched(grader, trial):
        with Watchdog() as watchdog:
            return await grader.grade(trial, watchdog)

    return lambda grader, trial: uvloop.run(watched(grader, trial))


@pytest.fixture
def grade(grader_of, grade_with):
    """Grades one trial of a case that has this one check."""

    def run(check, output="hi", *, calls=None, before=None, after=None, **settings):
        case = {"id": "a", "input": "question", "checks": [check]}
        with grader_of(cases=[case], **settings) as (cases, grader):
            return grade_with(grader, Trial(cases[0], output, calls, (), before, after))

    return run
