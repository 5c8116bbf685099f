"""How long the HTML report of a large run takes to write, and to be usable in Chromium.

    python benchmarks/report.py [CASES]

The agent is simulated. Every reply is different text of about 400 characters, with two tool calls.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

SHIPHOLD = Path(sys.executable).with_name("shiphold")
TIMES = 3
AGENT = """
import random, shiphold

WORDS = "order refund parcel late address today sorry check number thanks arrive cancel".split()

def answer(question):
    trial = shiphold.current_trial()
    dice = random.Random(f"{trial.model}/{trial.case}/{trial.trial}")
    text = " ".join(dice.choices(WORDS, k=60)) + " done" * (dice.random() < 0.9)
    calls = [
        {"name": name, "args": {"order": dice.randrange(10**6)}, "result": {"status": "ok"}}
        for name in ("look_up", "reply")
    ]
    return shiphold.Reply(text, tool_calls=calls, usage={"cost_usd": 0.002, "tokens_output": 90})
"""


def make_run(folder: Path, cases: int) -> None:
    suite = {
        "agent": {"python": "agent:answer"},
        "variants": [{"name": "current", "model": "a"}, {"name": "candidate", "model": "b"}],
        "repeats": 5,
        "checks": [{"contains": "done"}, {"tool_called": "look_up"}],
        "cases": [
            {"id": f"case-{n}", "category": f"kind-{n % 12}", "input": f"Where is order {n}? " * 8}
            for n in range(cases)
        ],
    }
    (folder / "agent.py").write_text(AGENT)
    (folder / "suite.json").write_text(json.dumps(suite))
    subprocess.run(
        [SHIPHOLD, "gate", "suite.json", "--out", "run"], cwd=folder, capture_output=True
    )


def write_page(folder: Path) -> tuple[float, float]:
    """Wall and CPU seconds of the whole command, which also starts Python and scores the run."""
    cpu, start = _cpu_of_children(), time.perf_counter()
    command = [SHIPHOLD, "report", "run", "--html", "report.html"]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, _cpu_of_children() - cpu


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def use_page(browser: Browser, file: Path) -> tuple[float, float]:
    """Seconds from asking for the page until its cases are listed, and until one is opened."""
    with browser.new_page() as page:
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.locator(".case").first.wait_for()
        listed = time.perf_counter() - start
        page.fill("[name=search]", "case-17")
        page.locator(".case summary").first.press("Enter")
        page.locator(".case ins").first.wait_for()
        return listed, time.perf_counter() - start


def main(cases: int) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        make_run(folder, cases)
        wall, cpu = map(median, zip(*(write_page(folder) for _ in range(TIMES)), strict=True))
        page = folder / "report.html"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        uses = [use_page(browser, page) for _ in range(TIMES)]
        listed, opened = map(median, zip(*uses, strict=True))
        print(f"{cases:,} cases × 5 trials × 2 variants, medians of {TIMES}")
        print(f"written in {wall:.2f} s ({cpu:.2f} s of CPU), {page.stat().st_size / 1e6:.1f} MB")
        print(
            f"cases listed after {listed:.2f} s; one searched for and opened after {opened:.2f} s"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
