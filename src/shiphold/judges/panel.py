"""Binds judges to backends, which share limits and a cache."""

import asyncio
from collections.abc import Iterable

from shiphold.judges.bound import BoundJudge, identity_of
from shiphold.judges.cache import FOLDER, Cache
from shiphold.judges.purse import Purse
from shiphold.judges.respondent import Respondent
from shiphold.judges.retries import Limits
from shiphold.llm.pace import Pace, Paces
from shiphold.records.privacy.secrets import Secrets, Source
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import Judge
from shiphold.suite.schema.endpoint import Endpoint
from shiphold.suite.schema.judge import Backend
from shiphold.suite.schema.suite_file import Settings

_NO_BACKEND = "Give the suite `judge: {url: ..., model: ...}`, or give the judge a `backend`"


class Panel:
    """The settings give the default backend, and the timeout, tries and limits of calls."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        secret_sources: Iterable[Source] = (),
        *,
        cache_only: bool = False,
        scores_only: bool = False,
    ) -> None:
        """With `scores_only` no rationale is cached, since it may quote what was judged."""
        self._scores_only = scores_only
        self._workspace = workspace
        self._settings = settings
        self._secret_sources = [*secret_sources, *settings.secrets_env]
        self._cache_only = cache_only
        self.paces = Paces(settings.max_calls_per_minute)
        self.purse = Purse(settings.max_cost_usd)
        self._own_code_pace = Pace(None)
        self._root = FOLDER.resolve()
        self._caches: dict[str, Cache] = {}
        self._limits: dict[Pace, Limits] = {}
        self._bound: list[BoundJudge] = []

    def bind(self, judge: Judge, backend: Backend | None = None) -> BoundJudge:
        """With this backend, or else its own, or else the suite's. Raises ValueError."""
        if (backend := backend or judge.backend or self._settings.judge) is None:
            raise ValueError(f"nothing answers for the judge `{judge.id}`. {_NO_BACKEND}")
        respondent = _respondent(judge, backend, self._workspace)
        if not self._cache_only:
            respondent.open()
        limits = None if self._cache_only else self.limits_at(backend.endpoint)
        secrets = Secrets([*self._secret_sources, *backend.secret_names])
        self._bound.append(BoundJudge(respondent, self._cache(respondent), limits, secrets))
        return self._bound[-1]

    async def close(self) -> None:
        for bound in self._bound:
            await bound.close()

    def _cache(self, respondent: Respondent) -> Cache:
        if (identity := identity_of(respondent)) not in self._caches:
            self._caches[identity] = Cache(self._root / identity, scores_only=self._scores_only)
        return self._caches[identity]

    def limits_at(self, endpoint: Endpoint | None) -> Limits:
        settings = self._settings
        pace = self.paces.at(endpoint) if endpoint else self._own_code_pace
        slots = asyncio.Semaphore(settings.concurrency)
        limits = Limits(pace, slots, self.purse, settings.timeout, settings.max_attempts)
        return self._limits.setdefault(pace, limits)


def _respondent(judge: Judge, backend: Backend, workspace: Workspace) -> Respondent:
    """The HTTP client is slow to import, so only the kind in use is loaded."""
    if backend.url is None:
        from shiphold.judges.own_code import Command, Function

        return (Function if backend.python else Command)(judge, backend, workspace)
    from shiphold.judges.models import Generative, SystemOne

    return (SystemOne if backend.wire == "systemone" else Generative)(judge, backend)
