"""Hands attempts to the workers that have the driver's project, and records what they send."""

import asyncio
from collections import Counter
from contextlib import suppress
from time import monotonic
from typing import Any

from distributed import Client
from msgspec.structs import asdict, replace

from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.manifest import Stop
from shiphold.records.writer import RunWriter
from shiphold.runner.attempt import AttemptLost
from shiphold.runner.cluster.link import DYING_SECONDS, ExecutorEnded, Gone, Link, Refused, timely
from shiphold.runner.cluster.messages import Close, Made, Make, Open, SetUp, Work
from shiphold.runner.hooks import HookFailed
from shiphold.runner.rig import Entrant, Rig
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import count

START_SECONDS = 10.0
"""The wait for the scheduler, and then for its first worker."""
IDLE_SECONDS = 60.0
"""The wait for a new worker when all are gone."""
_LOOK_SECONDS = 0.5
_FREE_LOSSES, _ATTEMPTS_FOR_A_LOSS = 2, 200
"""A trial that kills one worker gets a second chance, so losses must stay too few to matter."""


class Cluster:
    """`module` is the executor, which each worker runs."""

    def __init__(
        self, address: str, module: str, opening: Open, rig: Rig, writer: RunWriter
    ) -> None:
        self.changed: set[str] = set()
        """The eval files that changed on a worker. Known once it is closed."""
        self.refusals: list[str] = []
        self._address, self._module, self._opening, self._writer = address, module, opening, writer
        self._paces = rig.paces()
        self._client: Any = Client(address, asynchronous=True, timeout=START_SECONDS)  # type: ignore[no-untyped-call]
        self._links: dict[str, Link] = {}
        self._lost: set[Link] = set()
        self._made = 0
        self._losses: Counter[Work] = Counter()
        """How many workers were lost while they had this attempt."""
        self._tasks: list[asyncio.Task[None]] = []
        """The watch on the scheduler, and then each admission of a late worker."""

    async def open(self) -> None:
        """Raises InputError unless there are workers, and every one of them can take part."""
        try:
            await asyncio.wait_for(self._client, START_SECONDS)
            with suppress(TimeoutError):
                await self._client.wait_for_workers(1, timeout=START_SECONDS)
            links = await self._new_links()
        except OSError:
            message = f"no Dask scheduler answers at {self._address}. Start one, or correct that"
            raise InputError(message) from None
        if not links:
            raise InputError(f"the cluster has no worker. Start one: dask worker {self._address}")
        if not all(await asyncio.gather(*(self._does(link, self._opening) for link in links))):
            listed = "".join(f"\n  - {refusal}" for refusal in self.refusals)
            raise InputError(f"not every worker can take part:{listed}\nCorrect or stop those.")

    async def set_up(self) -> None:
        links = list(self._links.values())
        if not all(await asyncio.gather(*(self._does(link, SetUp()) for link in links))):
            raise HookFailed(self.refusals.pop())
        self._tasks.append(asyncio.create_task(self._watch()))

    async def make(self, entrant: Entrant, case: Case, trial: int, number: int) -> Attempt:
        link, variant = await self._least_busy(), entrant.variant.name
        work = Make(variant, str(case.id), trial, number)
        try:
            made = (await link.ask(work)).made
        except Gone as end:
            if (stop := self._after_losing(link, end)) or not self._is_to_blame(work, link):
                await asyncio.sleep(DYING_SECONDS)  # or it might go to one that is dying too
                raise AttemptLost(stop, was_sent=True) from None
            made = self._crash(work)
        except Refused as refusal:
            raise InputError(f"on the worker {link.address}: {refusal}") from None
        assert made is not None
        self._made += 1
        if made.pause:
            self._paces[variant].pause(made.pause)
        raw = self._writer.add_transcript(made.transcript)
        return self._writer.add_attempt(replace(made.attempt, raw=raw), made.detail)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*map(self._dismiss, self._links.values()))
        with suppress(OSError):
            await self._client.close(timeout=START_SECONDS)

    async def _does(self, link: Link, work: Work) -> bool:
        try:
            await link.ask(work)
        except Refused as refusal:
            self.refusals.append(self._writer.secrets.scrub_text(f"{link.address}: {refusal}"))
            return False
        return True

    async def _new_links(self) -> list[Link]:
        """Also drops those whose workers have left."""
        present = await timely(self._client.nthreads())
        for address in self._links.keys() - present:
            self._links.pop(address).drop(Gone("it left the cluster"))
        new = {a: Link(self._client, a, self._module) for a in present if a not in self._links}
        self._links |= new
        return list(new.values())

    async def _watch(self) -> None:
        with suppress(OSError):
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                links = await self._new_links()
                self._tasks += [asyncio.create_task(self._admit(link)) for link in links]
        for link in self._links.values():
            link.drop(Gone("the scheduler is gone"))

    async def _admit(self, link: Link) -> None:
        if await self._does(link, self._opening):
            await self._does(link, SetUp())

    async def _least_busy(self) -> Link:
        deadline = monotonic() + IDLE_SECONDS
        while not (ready := [link for link in self._links.values() if link.is_ready]):
            if self._tasks[0].done() or monotonic() > deadline:
                message = f"the cluster at {self._address} has no worker left that can be reached"
                raise AttemptLost(Stop("cluster_failed", message), was_sent=False)
            await asyncio.sleep(_LOOK_SECONDS)
        return min(ready, key=lambda link: link.load)

    def _after_losing(self, link: Link, end: Gone) -> Stop | None:
        if link not in self._lost:
            self._lost.add(link)
            self._losses.update(link.unanswered)
        if isinstance(end, ExecutorEnded):
            return Stop("cluster_failed", f"on the worker {link.address}, {end}")
        if len(self._lost) > _FREE_LOSSES + self._made // _ATTEMPTS_FOR_A_LOSS:
            lost = count(len(self._lost), "worker")
            return Stop("cluster_failed", f"{lost} were lost, perhaps by the agent's doing")
        return None

    def _is_to_blame(self, work: Make, link: Link) -> bool:
        """Whether it alone was on this worker and on another that was lost.

        One loss may be a machine's, and to blame all its trials would count against the baseline.
        """
        return [each for each in link.unanswered if self._losses[each] > 1] == [work]

    def _crash(self, work: Make) -> Made:
        grading = self._opening.manifest.grading
        attempt = Attempt(**asdict(work), outcome=Outcome.CRASHED, passed=None, grading=grading)
        detail = "crashed: each worker that was given this attempt was lost"
        return Made(Transcript(**asdict(work), output=None), attempt, detail, pause=0.0)

    async def _dismiss(self, link: Link) -> None:
        with suppress(Refused, TimeoutError):
            if link.is_ready:
                self.changed.update((await timely(link.ask(Close()))).changed)
        link.drop(Gone("the run has ended"))
