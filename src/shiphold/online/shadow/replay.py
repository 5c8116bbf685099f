"""What `shiphold shadow replay` does."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from heapq import nsmallest
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.llm.pace import Paces
from shiphold.online.shadow.callers import Caller
from shiphold.online.shadow.encryption import Keys
from shiphold.online.shadow.pairs import PairFile
from shiphold.online.shadow.replayer import Recorded, Replayer, steps_in
from shiphold.online.traffic import lot, traces_of
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import locked
from shiphold.records.privacy.secrets import Secrets
from shiphold.sandbox.loop import for_each, run_to_end, unless_interrupted
from shiphold.suite.load import load_as_written
from shiphold.suite.loaded import Suite
from shiphold.wording import count, some


class ShadowReplay(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/shadow-replay@1"
    suite: str
    experiment: str
    file: str
    key_files: list[str]
    steps: int
    written: int
    earlier: int
    """Pairs that the file held already."""
    errored: int
    without_tools: int
    """Conversations that were left out, since they call tools that nothing defines."""
    agent_calls: int
    cost_usd: float | None
    stop: str | None

    def exit_status(self) -> int:
        return 4 if self.stop or not self.steps else 0


def replay(
    suite_file: Path,
    exports: Sequence[Path] = (),
    *,
    candidate: str | None = None,
    experiment: str | None = None,
    sample: int | None = None,
    out: Path | None = None,
    key_files: Sequence[Path] = (),
    announce: Callable[[str], None] = lambda _: None,
) -> ShadowReplay:
    suite = load_as_written(suite_file, may_be_empty=True)
    callers, secrets = _callers(suite, candidate), Secrets(suite.secret_sources())
    experiment = experiment or callers[1].name
    agenda = _Agenda(suite, exports, experiment, callers, sample)
    file = PairFile(out or _usual_file(suite, experiment), Keys(key_files), secrets)
    replayer = Replayer(experiment, callers, file, suite.settings)
    with locked(file.path):
        done = set(_done(file, experiment, replayer.conditions))
        announce(f"Replaying {count(len(agenda.ids - done), 'step')}, at two calls each.")
        due, replayer.has_pairs = agenda.due(done), bool(done)
        run_to_end(lambda stop: _work(due, replayer, callers, suite.settings.concurrency, stop))
        replayer.finish()
    return ShadowReplay(
        suite=str(suite_file),
        experiment=experiment,
        file=str(file.path),
        key_files=list(map(str, key_files)),
        steps=len(agenda.ids),
        written=replayer.written,
        earlier=len(done & agenda.ids),
        errored=replayer.errored,
        without_tools=agenda.without_tools,
        agent_calls=replayer.calls,
        cost_usd=replayer.cost_usd,
        stop=replayer.stop and secrets.scrub_text(replayer.stop),
    )


class _Agenda:
    """It reads the traces through once, so that a fault in them costs no call."""

    def __init__(
        self,
        suite: Suite,
        exports: Sequence[Path],
        experiment: str,
        callers: list[Caller],
        sample: int | None,
    ) -> None:
        self._suite, self._exports, self._experiment = suite, exports, experiment
        self.without_tools = 0
        sessions: dict[str, list[str]] = {}
        for trace in traces_of(suite, exports):
            if any(trace.calls()) and not all(caller.tools_for(trace) for caller in callers):
                self.without_tools += 1
            elif ids := [step.id for step in steps_in(trace, experiment)]:
                sessions.setdefault(trace.session or trace.id, []).extend(ids)
        drawn = nsmallest(sample or len(sessions), sessions, lambda id: lot(suite, id))
        self.ids = {id for session in drawn for id in sessions[session]}

    def due(self, done: set[str]) -> Iterator[Recorded]:
        left = self.ids - done
        for trace in traces_of(self._suite, self._exports) if left else ():
            for step in steps_in(trace, self._experiment):
                if step.id in left:
                    left.remove(step.id)
                    yield step


def _callers(suite: Suite, candidate: str | None) -> list[Caller]:
    variants = {variant.name: variant for variant in suite.variants}
    paces = Paces(suite.settings.max_calls_per_minute)
    others = [name for name in variants if name != suite.baseline and candidate in (None, name)]
    if len(others) != 1:
        fix = "Give the suite a second variant" if len(variants) < 2 else "Name it with --candidate"
        has = f"The suite has {some(list(variants))}"
        raise InputError(
            f"a replay needs one variant beside the baseline. {has}. {fix}", suite.path
        )
    old, new = (Caller(suite, variants[name], paces) for name in (suite.baseline, *others))
    if old.prompt != new.prompt:
        cause = "the variants differ in `prompt`, and a replay sends the recorded messages"
        raise InputError(f"{cause}. Put the difference in `system`", suite.path)
    return [old, new]


def _usual_file(suite: Suite, experiment: str) -> Path:
    name = re.sub(r"[^\w-]", "_", experiment)[:80]
    return TrustFolder.of(suite.path).make_private() / "shadow" / f"{name}.jsonl"


def _done(file: PairFile, experiment: str, conditions: str) -> Iterator[str]:
    for pair in (pair for pair in file if pair.experiment == experiment):
        if pair.conditions != conditions:
            cause = f"the pairs of `{experiment}` were made by other variants than today's"
            raise InputError(f"{cause}. Start another with --experiment NAME", *pair.place)
        yield pair.id


async def _work(
    due: Iterator[Recorded],
    replayer: Replayer,
    callers: list[Caller],
    at_once: int,
    interrupts: asyncio.Event,
) -> None:
    wanted = takewhile(lambda _: not replayer.stop, due)
    try:
        await unless_interrupted(for_each(wanted, replayer.replay, at_once), interrupts)
    finally:
        for caller in callers:
            await caller.provider.close()
    if interrupts.is_set():
        replayer.stop = "it was interrupted"
