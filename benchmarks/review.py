"""The time from a key press on the review page to the next trial on the screen.

python benchmarks/review.py [CASES [PRESSES]]   # a gate of CASES x 5 trials x 2 variants
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import shiphold

PAUSE_MS = 100
"""Between presses. No person reads so fast."""

AGENT = """
import shiphold
def answer(text):
    request = shiphold.current_trial()
    return f"{request.params} {request.trial} {text} " + "A simulated answer of some length. " * 30
"""


def make_run(folder: Path, cases: int) -> None:
    suite = {
        "agent": {"python": "agent:answer"},
        "cases": [{"id": f"case-{n}", "input": f"Question {n}"} for n in range(cases)],
        "checks": [{"contains": "simulated"}],
        "variants": [{"name": name, "params": {"is": name}} for name in ("old", "new")],
        "repeats": 5,
    }
    (folder / "agent.py").write_text(AGENT)
    (folder / "suite.yaml").write_text(json.dumps(suite))
    shiphold.gate(folder / "suite.yaml", out=folder / "run")


def press_keys(link: str, presses: int) -> tuple[list[float], float]:
    """The wait for each press, and the CPU seconds of the page's main thread over all."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        page = it.new_page()
        page.goto(link)
        page.locator(".trial").wait_for()
        page.evaluate(Path(__file__).with_name("review_stopwatch.js").read_text())
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        for _ in range(presses):
            page.locator(".trial").wait_for()
            page.keyboard.press("p")
            page.wait_for_timeout(PAUSE_MS)
        page.get_by_text("All saved").wait_for()
        waits: list[float] = page.evaluate("waits")
        metrics = meter.send("Performance.getMetrics")["metrics"]
    return sorted(waits), next(m["value"] for m in metrics if m["name"] == "TaskDuration")


def main(cases: int = 2000, presses: int = 200) -> None:
    with tempfile.TemporaryDirectory() as name:
        make_run(folder := Path(name), cases)
        command = [sys.executable, "-m", "shiphold", "review", "suite.yaml", "run", "--port", "0"]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = server.stdout.readline().strip() if server.stdout else ""
                print(f"server ready in {time.perf_counter() - started:.2f} s")
                waits, cpu = press_keys(f"{link}&labeller=simulated", presses)
            finally:
                server.terminate()
        saved = len((folder / "suite.trust" / "labels.jsonl").read_text().splitlines())
    print(
        f"{len(waits)} presses, {saved} labels saved. Key to painted trial: median "
        f"{statistics.median(waits):.0f} ms, p95 {waits[int(len(waits) * 0.95)]:.0f} ms, "
        f"most {waits[-1]:.0f} ms. The page took {cpu / presses * 1000:.1f} ms of CPU a press"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
