"""The operational sweep: what traffic costs, how long it takes and how it fails. No labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.imports import Import
from shiphold.records.manifest import Policy
from shiphold.records.privacy.redact import Redactor
from shiphold.records.traffic.trace import Trace
from shiphold.scorecard.bounds import Bound, bounds_of
from shiphold.stats.types import Estimate
from shiphold.suite.schema.policy import Budgets
from shiphold.trust.traffic.tally import Figures, Mean, Moments, Tally, rate

MOST_NAMES = 1000
OTHERS, NO_CATEGORY = "(others)", "(none)"
_BUCKETS = ("tokens_input", "tokens_cached", "tokens_output")

T = TypeVar("T")


class Seen(Struct, frozen=True):
    traces: int
    share: Estimate


class ToolUse(Struct, frozen=True):
    calls: int
    errors: int
    error_rate: Estimate


class Budgeted(Struct, frozen=True):
    bound: Bound
    value: float | None
    is_met: bool | None
    """None, like the value, where the traces do not tell."""


class Sweep(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/sweep@1"
    imports: Sequence[Import]
    is_new: bool = False
    """Whether this command added the import."""
    traces: int
    tool_calls: int
    all: Figures
    categories: dict[str, Figures]
    """Empty when no trace has one."""
    list_priced: int
    """The traces whose cost was worked out from their tokens."""
    tokens: dict[str, Mean]
    cache_hit_rate: float | None
    models: dict[str, Seen]
    versions: dict[str, Seen]
    errors: dict[str, Seen]
    tools: dict[str, ToolUse]
    """Those that were defined and never called are here too."""
    scores: dict[str, Mean]
    budgets: Sequence[Budgeted] = ()


def sweep(traces: Iterable[Trace], imports: Sequence[Import] = ()) -> Sweep:
    """Names and errors are redacted, since a sweep is made to be passed around."""
    sweeper = _Sweeper()
    for trace in traces:
        sweeper.add(trace)
    return sweeper.result(imports)


def against_budgets(found: Sweep, budgets: Budgets) -> Sweep:
    observed = ((bound, _observed(found, bound)) for bound in bounds_of(Policy(budgets=budgets)))
    rows = [Budgeted(b, x, None if x is None else b.room(x) >= 0) for b, x in observed]
    return replace(found, budgets=rows)


def _observed(found: Sweep, bound: Bound) -> float | None:
    if not (figures := found.categories.get(bound.category) if bound.category else found.all):
        return None
    p50, p90 = figures.latency_ms.p50.value, figures.latency_ms.p90.value
    return {
        "error_rate": figures.error_rate.value,
        "cost_per_answer": figures.cost_usd.mean.value,
        "latency_p50": p50 and p50 / 1000,
        "latency_p90": p90 and p90 / 1000,
        "cache_hit_rate": None if bound.category else found.cache_hit_rate,
    }.get(bound.metric)


def _room_for(name: str, known: Collection[str]) -> str:
    return name if name in known or len(known) < MOST_NAMES else OTHERS


class _Sweeper:
    def __init__(self) -> None:
        self._all = Tally()
        self._list_priced = 0
        self._categories: dict[str, Tally] = defaultdict(Tally)
        self._tokens = {bucket: Moments() for bucket in _BUCKETS}
        self._scores: dict[str, Moments] = defaultdict(Moments)
        self._seen: dict[str, Counter[str]] = defaultdict(Counter)
        self._redact = Redactor().redact

    def add(self, trace: Trace) -> None:
        self._all.add(trace)
        self._categories[_room_for(trace.category or NO_CATEGORY, self._categories)].add(trace)
        self._list_priced += trace.is_list_price
        for bucket, moments in self._tokens.items():
            moments.add(trace.usage[bucket])
        for name, score in trace.scores.items():
            self._scores[_room_for(name, self._scores)].add(score)
        self._count_names(trace)

    def _count_names(self, trace: Trace) -> None:
        for model in trace.models:
            self._count("models", model)
        if version := trace.version or trace.release:
            self._count("versions", version)
        if trace.error:
            self._count("errors", trace.error.partition("\n")[0][:1000])
        for tool in trace.tools:
            self._count("tools", tool.name, 0)
        for call in trace.calls():
            self._seen["failed"][self._count("tools", call.name)] += call.error is not None

    def _count(self, kind: str, name: str, times: int = 1) -> str:
        counts = self._seen[kind]
        counts[name := _room_for(name, counts)] += times
        return name

    def result(self, imports: Sequence[Import]) -> Sweep:
        n, failed = self._all.traces, self._seen["failed"]
        tokens = {bucket: moments.mean() for bucket, moments in self._tokens.items()}
        cached, fresh = tokens["tokens_cached"].total, tokens["tokens_input"].total
        ranked = sorted(self._categories.items(), key=lambda pair: -pair[1].traces)
        categories = {name: tally.figures(self._all) for name, tally in ranked}
        return Sweep(
            imports=imports,
            traces=n,
            tool_calls=self._seen["tools"].total(),
            all=self._all.figures(self._all),
            categories={} if categories.keys() == {NO_CATEGORY} else self._shareable(categories),
            list_priced=self._list_priced,
            tokens=tokens,
            cache_hit_rate=cached / (cached + fresh) if cached is not None and fresh else None,
            models=self._shares("models"),
            versions=self._shares("versions"),
            errors=self._shares("errors"),
            tools=self._shareable(
                {
                    name: ToolUse(calls, failed[name], rate(failed[name], calls))
                    for name, calls in self._seen["tools"].most_common()
                }
            ),
            scores=self._shareable({name: each.mean() for name, each in self._scores.items()}),
        )

    def _shares(self, kind: str) -> dict[str, Seen]:
        ranked = self._seen[kind].most_common()
        return self._shareable({name: Seen(n, rate(n, self._all.traces)) for name, n in ranked})

    def _shareable(self, named: dict[str, T]) -> dict[str, T]:
        return {self._redact(name): value for name, value in named.items()}
