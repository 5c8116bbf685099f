"""Kills the installed command at seeded random moments, resumes it, and audits its records.

After each `kill -9`, every line that was recorded must still be there, and all the calls that have
no line must fit in the run's concurrency. A finished run must hold each trial once, with its own
output, and give the verdict of a run that was never killed. The agent is simulated.
"""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

SHIPHOLD = Path(sys.executable).with_name("shiphold")
CONCURRENCY = 8
SUITE = {
    "agent": {"python": "agent:answer"},
    "variants": [{"name": "old"}, {"name": "new"}],
    "cases": [{"id": f"c{n}", "input": n} for n in range(40)],
    "checks": [{"contains": "yes"}],
    "concurrency": CONCURRENCY,
}
AGENT = """
import asyncio, os, random, shiphold

CALLS = os.open("calls.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)

async def answer(n):
    request = shiphold.current_trial()
    key = f"{request.variant}/{request.case}/{request.trial}/{request.attempt}"
    os.write(CALLS, f"{key}\\n".encode())
    luck = random.Random(key)
    await asyncio.sleep(luck.random() / 200)
    if request.attempt == 1 and luck.random() < 0.005:
        return shiphold.Reply(outcome="rate_limited")
    word = "yes" if n % 5 or luck.random() < 0.7 else "no"
    return f"{key} {word} " + "." * luck.randrange(20_000)
"""


@dataclass(frozen=True)
class Moment:
    """When to kill a command: this long after it has made this many calls."""

    calls: int
    seconds: float


@dataclass
class Tally:
    runs: int = 0
    kills: int = 0
    kills_with_calls_in_flight: int = 0
    attempts: int = 0
    repeated_calls: int = 0


class Project:
    def __init__(self, folder: Path, command: str) -> None:
        self.run, self._calls = folder / "run", folder / "calls.txt"
        self._argv = [
            SHIPHOLD,
            command,
            "suite.yaml",
            "--out",
            "run",
            "--resume-or-start",
            "--json",
        ]
        self._folder = folder
        folder.mkdir()
        (folder / "agent.py").write_text(AGENT)
        (folder / "suite.yaml").write_text(json.dumps(SUITE))

    def clear(self) -> None:
        shutil.rmtree(self.run)

    def play(self, moment: Moment | None = None) -> dict | None:
        """The scorecard, or None if the command was killed."""
        self._calls.write_text("")
        card, log = self._folder / "card.json", self._folder / "log.txt"
        with card.open("w") as stdout, log.open("w") as stderr:
            process = subprocess.Popen(self._argv, cwd=self._folder, stdout=stdout, stderr=stderr)
        if moment:
            while process.poll() is None and len(self.calls()) < moment.calls:
                time.sleep(0.002)
            time.sleep(moment.seconds)
            process.kill()
        if process.wait() == -signal.SIGKILL:
            return None
        require(process.returncode in (0, 3, 4), f"the command failed: {log.read_text()}")
        return json.loads(card.read_text())

    def calls(self) -> set[str]:
        """Those of the last command."""
        return set(self._calls.read_text().split())

    def attempts(self) -> list[dict]:
        file = self.run / "outcomes.jsonl"
        whole_lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in whole_lines]


def key_of(line: dict) -> str:
    return "{variant}/{case}/{trial}/{attempt}".format(**line)


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise click.ClickException(otherwise)


def play_with_kills(project: Project, moments: list[Moment], tally: Tally) -> dict:
    """Play a run to its end, killing each command at the next moment that is left."""
    while True:
        before = project.attempts()
        card = project.play(moments[-1] if moments else None)
        after, calls = project.attempts(), project.calls()
        unrecorded = calls - set(map(key_of, after))
        require(after[: len(before)] == before, "a recorded attempt was lost or changed")
        require(not calls & set(map(key_of, before)), "a recorded attempt was paid for again")
        require(len(unrecorded) <= (0 if card else CONCURRENCY), f"no line for {unrecorded}")
        if card:
            moments[-1:] = [Moment(m.calls // 2, m.seconds / 2) for m in moments[-1:]]  # too late
            return card
        moments.pop()
        tally.kills += 1
        tally.kills_with_calls_in_flight += bool(unrecorded)
        tally.repeated_calls += len(unrecorded)


def audit(project: Project, expected: set[str]) -> None:
    attempts = project.attempts()
    require(Counter(map(key_of, attempts)) == Counter(expected), "attempts are missing or doubled")
    with (project.run / "raw/transcripts.jsonl").open("rb") as transcripts:
        for attempt in (each for each in attempts if each["outcome"] == "ok"):
            transcripts.seek(attempt["raw"])
            key, word, *_ = json.loads(transcripts.readline())["output"].split()
            is_its_own = key == key_of(attempt) and attempt["passed"] == (word == "yes")
            require(is_its_own, f"{key_of(attempt)} points to another attempt's output")


def decision(card: dict) -> object:
    deltas = [comparison["delta"] for comparison in card["comparisons"]]
    return card["verdict"], deltas, [variant["pass_rate"] for variant in card["variants"].values()]


def kill_repeatedly(project: Project, kills: int, luck: random.Random, tally: Tally) -> None:
    started = time.monotonic()
    undisturbed = project.play()
    seconds = time.monotonic() - started
    expected = set(map(key_of, project.attempts()))
    # A quarter fall at any time, start-up included, and the rest while trials run.
    moments = [
        Moment(0, luck.uniform(0, seconds))
        if luck.random() < 0.25
        else Moment(luck.randint(1, len(expected) // 2), luck.uniform(0, 0.005))
        for _ in range(kills)
    ]
    while moments:
        project.clear()
        card = play_with_kills(project, moments, tally)
        audit(project, expected)
        require(decision(card) == decision(undisturbed), "the kills changed the result")
        tally.runs += 1
        tally.attempts += len(expected)


@click.command()
@click.option("--kills", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
def main(kills: int, seed: int) -> None:
    """Half of the kills hit `shiphold run`, and half `shiphold gate`."""
    luck, tally = random.Random(seed), Tally()
    with TemporaryDirectory(prefix="shiphold-faults-") as folder:
        for command, share in (("run", kills // 2), ("gate", kills - kills // 2)):
            kill_repeatedly(Project(Path(folder, command), command), share, luck, tally)
    print(
        f"{tally.kills} kills in {tally.runs} runs of {tally.attempts:,} attempts: none lost, none "
        f"doubled, and every result unchanged.\n{tally.kills_with_calls_in_flight} kills caught "
        f"calls in flight, and those {tally.repeated_calls:,} calls were made again."
    )


if __name__ == "__main__":
    main()
