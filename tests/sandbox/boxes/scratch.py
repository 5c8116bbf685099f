"""Suites whose agent is a shell script in a sandbox."""

from tests.runner.scratch import attempts, run


def write_boxed(project, script, sandbox=True, *, cases=None, **settings):
    project.write("agent.sh", script)
    agent = {"command": ["sh", "agent.sh"], "io": "text", "sandbox": sandbox or True}
    cases = cases or [{"id": "a", "input": "go", "expect": "done"}]
    usual = {"agent": agent, "repeats": 1, "max_attempts": 1, "cases": cases}
    return project.write("suite.yaml", usual | settings)


def said(project, script, sandbox=True, **settings):
    """The output of an agent that has to end well."""
    write_boxed(project, script, sandbox, **settings)
    run(project)
    assert attempts(project)[0]["outcome"] == "ok", detail(project)
    return project.lines("run/raw/transcripts.jsonl")[0]["output"]


def ended(project, script, sandbox=True, **settings):
    """The outcome of the one attempt, and whether it passed."""
    write_boxed(project, script, sandbox, **settings)
    run(project)
    (attempt,) = attempts(project)
    return attempt["outcome"], attempt["passed"]


def detail(project):
    return project.lines("run/raw/failures.jsonl")[-1]["detail"]


def after(project):
    return project.lines("run/raw/transcripts.jsonl")[-1]["after"]
