"""A small suite in a scratch project, whose agent can keep notes of what happens to it."""

import subprocess
import time
from textwrap import dedent

import psutil

import shiphold

PAIR = [{"name": "old"}, {"name": "new"}]

_PRELUDE = """\
import asyncio, json, os, random, signal, time
from pathlib import Path
from shiphold import Reply, current_trial

HERE = Path(__file__).parent

def note(value):
    with open(HERE / "notes.jsonl", "a") as file:
        file.write(json.dumps(value) + "\\n")

def flag(name):
    return (HERE / name).exists()

"""


def write_agent(project, source):
    project.write("agent.py", _PRELUDE + dedent(source))


def write_suite(project, source=None, /, *, cases=2, **settings):
    """`cases` may be a number: that many cases, whose input is their number, expecting "yes"."""
    if source is not None:
        write_agent(project, source)
    if isinstance(cases, int):
        cases = [{"id": f"c{n}", "input": n, "expect": "yes"} for n in range(cases)]
    usual = {"agent": {"python": "agent:answer"}, "repeats": 1, "cases": cases}
    return project.write("suite.yaml", usual | settings)


def run(project, **options):
    return shiphold.run(project.folder / "suite.yaml", out=project.folder / "run", **options)


def gate(project, **options):
    return shiphold.gate(project.folder / "suite.yaml", out=project.folder / "run", **options)


def resume(project, command=shiphold.run, **options):
    return command(resume=project.folder / "run", **options)


def notes(project):
    return project.lines("notes.jsonl") if (project.folder / "notes.jsonl").exists() else []


def attempts(project):
    return project.lines("run/outcomes.jsonl")


def only(card):
    (variant,) = card.variants.values()
    return variant


def codes(card):
    return [reason.code for reason in card.reasons]


def git(project, *args):
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    argv = ["git", *person, "-c", "commit.gpgsign=false", *args]
    return subprocess.check_output(argv, cwd=project.folder, text=True)


def commit_all(project):
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Save"]):
        git(project, *args)


def eventually(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
