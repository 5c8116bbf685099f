"""A judge together with the backend that answers for it."""

import asyncio
from hashlib import blake2b
from typing import Any
from weakref import WeakValueDictionary

from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import Outcome
from shiphold.judges.answers import Ruling
from shiphold.judges.cache import Cache, Verdict
from shiphold.judges.family import family_of
from shiphold.judges.judgement import Judgement
from shiphold.judges.parts import Parts, shown_to
from shiphold.judges.purse import NO_PRICE
from shiphold.judges.respondent import Respondent
from shiphold.judges.retries import Limits, Tries, ask_until_read
from shiphold.records.manifest import JudgeInfo
from shiphold.records.privacy.secrets import Secrets
from shiphold.sandbox.code_files import digest_of
from shiphold.sandbox.watchdog import Watchdog
from shiphold.wording import clip

MAX_SHOWN_BYTES = 2**20
_MAX_KEPT = 4000
_OVER_THE_CAP = "it was not asked, to stay within `max_cost_usd`. Raise that"
NOT_CACHED = "it has not judged this before, and no judge is called here"


class BoundJudge:
    """Made by a `Panel`. Without `limits` it calls nothing, and answers only from the cache."""

    def __init__(
        self, respondent: Respondent, cache: Cache, limits: Limits | None, secrets: Secrets
    ) -> None:
        self.definition = respondent.judge
        self.backend = backend = respondent.backend
        self.is_probabilistic = (
            backend.logprobs or backend.probabilistic or backend.wire == "systemone"
        )
        self.files = [*filter(None, [self.definition.file]), *respondent.files]
        self.outages = 0
        """How many of the latest requests in a row found the backend down."""
        self.last_error: str | None = None
        self.has_answered = False
        """Whether it has given any verdict, from the cache or not."""
        self._respondent = respondent
        self._cache = cache
        self._limits = limits
        self._secrets = secrets
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.info = self._describe()

    async def judge(
        self, parts: Parts, *, session: int = 0, watchdog: Watchdog | None = None
    ) -> Judgement:
        """Each `session` has a verdict of its own. Any failure comes back as a judgement."""
        try:
            request = self._request(parts)
            key = self._key(request, session)
            # The same request, made meanwhile, waits here and is answered from the cache.
            async with self._locks.setdefault(key, asyncio.Lock()):
                return self._recall(key) or await self._ask(key, request, watchdog)
        except ValueError as error:
            return Judgement(error=self._kept(str(error)))
        except OSError as error:
            return Judgement(error=f"verdicts cannot be cached: {error}")

    def cached(self, parts: Parts, *, session: int = 0) -> Judgement | None:
        try:
            return self._recall(self._key(self._request(parts), session))
        except ValueError:
            return None

    async def close(self) -> None:
        """Let go of connections. A later call opens new ones."""
        await self._respondent.close()

    def _request(self, parts: Parts) -> Any:
        shown = shown_to(self.definition, parts)
        if len(values.encode(shown)) > MAX_SHOWN_BYTES:
            raise ValueError(f"the parts to judge are over {MAX_SHOWN_BYTES >> 20} MiB")
        return self._respondent.write({name: self._secrets.scrub(x) for name, x in shown.items()})

    def _key(self, request: Any, session: int) -> str:
        judge = self.definition
        asked = (judge.id, judge.version, judge.questions, request, session)
        return blake2b(values.encode(asked)).hexdigest()

    def _recall(self, key: str) -> Judgement | None:
        verdict = self._cache.get(key)
        return replace(self._judgement(verdict), cached=True) if verdict else None

    async def _ask(self, key: str, request: Any, watchdog: Watchdog | None) -> Judgement:
        if (limits := self._limits) is None:
            return Judgement(error=NOT_CACHED)
        async with limits.slots, limits.purse.admitting() as is_admitted:
            if not is_admitted:
                return Judgement(error=NO_PRICE if limits.purse.is_blind else _OVER_THE_CAP)
            if self._cache.change:
                return Judgement(error=self._cache.change)
            self._cache.prepare()
            tries = await ask_until_read(self._respondent, request, limits, watchdog)
            limits.purse.settle(tries.cost_usd, is_answered=tries.ruling is not None)
        return self._conclude(key, tries)

    def _conclude(self, key: str, tries: Tries[Ruling]) -> Judgement:
        model = tries.model and self._kept(tries.model)
        paid = Judgement(model=model, cost_usd=tries.cost_usd, calls=tries.calls)
        self.outages = self.outages + 1 if tries.is_outage else 0
        if tries.ruling is None:
            is_outage = tries.is_outage or tries.outcome is Outcome.CRASHED
            self.last_error = self._kept(str(tries.error))
            return replace(paid, error=self.last_error, is_outage=is_outage)
        credits, questions = tries.ruling.credits, self.definition.questions
        total = sum(q.weight * credits[q.name] for q in questions)
        score = round(total / sum(q.weight for q in questions), 12)  # so that 0.1 + 0.7 meets 0.8
        rationale = self._kept(tries.ruling.rationale)
        verdict = Verdict(score=score, rationale=rationale, model=model, cost_usd=tries.cost_usd)
        self._cache.put(key, verdict)
        if self._cache.change:
            return replace(paid, error=self._cache.change)
        return replace(self._judgement(verdict), calls=tries.calls)

    def _judgement(self, verdict: Verdict) -> Judgement:
        self.has_answered = True
        return Judgement(
            score=verdict.score,
            passed=verdict.score >= self.definition.threshold,
            rationale=verdict.rationale,
            model=verdict.model,
            cost_usd=verdict.cost_usd,
        )

    def _kept(self, text: str) -> str:
        return clip(self._secrets.scrub_text(text), _MAX_KEPT).encode(errors="replace").decode()

    def _describe(self) -> JudgeInfo:
        judge, backend = self.definition, self.backend
        wording = self._respondent.write(dict.fromkeys(judge.sees, ""))
        asked = replace(judge, backend=None, file=None)
        return JudgeInfo(
            id=judge.id,
            version=judge.version,
            fingerprint=values.fingerprint((asked, wording, identity_of(self._respondent))),
            backend=self._secrets.scrub_text(backend.label),
            model=backend.model,
            family=family_of(backend.family) or backend.family or family_of(backend.model),
        )


def identity_of(respondent: Respondent) -> str:
    """A hash of what decides a backend's answers. Keys and prices do not."""
    backend = respondent.backend
    bare = replace(backend, api_key_env=None, headers_env={}, price=None, family=None)
    return values.fingerprint((bare, [*map(digest_of, respondent.files)]))
