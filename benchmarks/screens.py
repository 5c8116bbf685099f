"""CPU time to load 100,000 cases, and to run the free screens on them."""

import json
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

from shiphold.suite.load import load_suite
from shiphold.trust.cases.screens import free_screens
from shiphold.trust.grading import with_checks

CASES = int(sys.argv[1]) if sys.argv[1:] else 100_000
SUITES = {
    "plain `expect`": (lambda n: {"expect": f"answer {n}"}, []),
    "with a shared `contains`": (lambda n: {"expect": f"answer {n}"}, [{"contains": "answer"}]),
    "each with its own `contains`": (lambda n: {"checks": [{"contains": f"answer {n}"}]}, []),
    "a `reference` and a shared `regex`": (lambda n: {"reference": f"{n}"}, [{"regex": "[0-9]"}]),
}


def write(folder, keys, checks):
    cases = ({"id": f"c{n}", "input": f"q{n}", **keys(n)} for n in range(CASES))
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    suite = {"agent": {"python": "agent:run"}, "cases": "cases.jsonl", "checks": checks}
    (folder / "suite.json").write_text(json.dumps(suite))
    return folder / "suite.json"


def timed(title, work, *arguments):
    cpu, wall = process_time(), perf_counter()
    result = work(*arguments)
    print(f"{title}: {process_time() - cpu:.3f} s CPU, {perf_counter() - wall:.3f} s wall")
    return result


def screen(suite):
    return with_checks(suite, lambda grader, _, watchdog: free_screens(suite, grader, watchdog))


for name, (keys, checks) in SUITES.items():
    with tempfile.TemporaryDirectory() as scratch:
        suite = timed(f"load, {name}", load_suite, write(Path(scratch), keys, checks))
        timed(f"screens, {name}", screen, suite)
