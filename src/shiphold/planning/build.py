"""Makes the plan of a suite."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from shiphold.errors import InputError
from shiphold.gating import design
from shiphold.gating.existing.parts import find_runs
from shiphold.gating.options import Options
from shiphold.planning import notes
from shiphold.planning.chances import cautious, steady
from shiphold.planning.content import content_of
from shiphold.planning.endings import endings
from shiphold.planning.forecast import Clock, Tariff
from shiphold.planning.history import History, Today, named_history, recent_history, shrinkage_of
from shiphold.planning.margin import (
    HOLDS,
    HOLDS_IF_LEARNT,
    detectable_drop,
    narrowest_margin,
    suites_like,
)
from shiphold.planning.model import Basis, Forecast, Plan
from shiphold.planning.shape import Shape
from shiphold.planning.trials import simulate
from shiphold.records.folder import LATEST
from shiphold.stats.types import Floats
from shiphold.suite.judges import judges_of
from shiphold.suite.load import load_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.matrix import expand_matrix
from shiphold.suite.select import select

File = str | PathLike[str]

_CLEARLY_WORSE = 0.15
_ROUGH_GATES = 150
_NO_PRICE = (
    "no earlier run reports what a call and its judges cost, so --max-cost-usd cannot be turned "
    "into trials. Give --max-agent-calls, or a run with costs in --from"
)


def plan(suite: File, *, sources: File | Sequence[File] = (), **options: Any) -> Plan:
    """What a gate will take, and which margin its budget can settle. No agent is called.

    `sources` are earlier runs or results files. The other options are those of `shiphold plan`.
    """
    given = Options.parse(options)
    loaded = select(load_suite(Path(suite), given.given(Path(suite))), given.selection)
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    return _Planner(expand_matrix(loaded) if given.matrix else loaded, given, paths).plan()


class _Planner:
    def __init__(self, suite: Suite, options: Options, sources: Sequence[File]) -> None:
        self._suite, self._options = suite, options
        self._baseline, self._candidates = _sides(suite, options)
        self._variants = [self._baseline or options.baseline or suite.baseline, *self._candidates]
        today = Today(suite.name, content_of(suite), self._variants[0])
        stored = _stored(options.baseline_run, today)
        self._history = named_history(map(Path, sources), today) if sources else stored
        if not self._history.sources:
            self._history = recent_history(today)
        self._tariff = Tariff(self._history.price(self._variants), self._clock())
        if options.max_cost_usd and self._tariff.price is None:
            raise InputError(_NO_PRICE, suite.path)
        self._caps = design.choose_caps(suite, options)
        self._shape = Shape(
            cases=len(suite.cases),
            candidates=len(self._candidates),
            repeats=design.choose_repeats("gate", suite, options),
            rules=suite.settings.gate,
            shrinkage=shrinkage_of(suite.path, {judge.id for judge in judges_of(suite).values()}),
        ).within(self._caps, self._tariff.price)
        if stored.sources:
            self._shape = replace(self._shape, stored=stored.trials)

    def plan(self) -> Plan:
        shape, tariff, history = self._shape, self._tariff, self._history
        chances = suites_like(history.belief or cautious(shape.cases))
        unchanged = simulate(shape, chances)
        unbounded = endings(shape.unbounded(), unchanged)
        margin = narrowest_margin(shape, unchanged, HOLDS_IF_LEARNT if history.sources else HOLDS)
        best = None if margin is None else shape.at_margin(margin)
        return Plan(
            suite=self._suite.name,
            cases=shape.cases,
            baseline=self._baseline,
            candidates=self._candidates,
            repeats=shape.repeats,
            caps=self._caps,
            ceiling_calls=shape.ceiling_calls,
            margin=shape.rules.max_pass_drop,
            basis=_basis(history) if history.sources else None,
            detectable_drop=detectable_drop(shape, chances),
            unchanged=tariff.forecast(endings(shape, unchanged), shape),
            worse=self._worse(chances),
            without_ceiling=tariff.forecast(unbounded, shape),
            needed=tariff.ceiling(unbounded),
            recommended_margin=margin,
            at_recommended_margin=tariff.forecast(endings(best, unchanged), best) if best else None,
            steady_margin=None if history.sources else _steady_margin(shape),
            suite_lines=[] if margin is None else list(self._suite_lines(margin)),
            notes=[
                *notes.on_shape(shape),
                *notes.on_policy(self._suite.settings, tariff.price),
                *notes.on_history(history, self._variants),
            ],
        )

    def _clock(self) -> Clock | None:
        settings, seconds = self._suite.settings, self._history.seconds(self._variants)
        workers = 1 if settings.shared_world else self._options.concurrency or settings.concurrency
        return Clock(seconds, workers, settings.max_calls_per_minute) if seconds else None

    def _worse(self, chances: Floats) -> Forecast:
        shape = self._shape
        drop = max(_CLEARLY_WORSE, 2 * shape.rules.max_pass_drop)
        drop = min(drop, round(float(chances.mean()), 2))
        ended = endings(shape, simulate(shape, chances, drop), alone=True)
        return self._tariff.forecast(ended, shape, drop)

    def _suite_lines(self, margin: float) -> Iterator[str]:
        """The margin, after the options that it rests on."""
        options, repeats = self._options, self._shape.repeats
        if options.exact_repeats:
            yield f"repeats: {repeats.max}"
        if options.max_repeats:
            yield f"repeats: {{min: {repeats.min}, max: {repeats.max}}}"
        if options.max_agent_calls:
            yield f"max_agent_calls: {options.max_agent_calls}"
        if options.max_cost_usd:
            yield f"max_cost_usd: {options.max_cost_usd:g}"
        yield f"gate: {{max_pass_drop: {margin}}}"


def _sides(suite: Suite, options: Options) -> tuple[str | None, list[str]]:
    """The baseline, unless it is another version of a variant, and the candidates."""
    if options.against or len(suite.variants) == 1:
        return None, [variant.name for variant in design.choose_candidates(suite, options)]
    baseline, variants = design.choose_variants("gate", suite, options)
    return baseline, [variant.name for variant in variants if variant.name != baseline]


def _stored(runs: Sequence[str], today: Today) -> History:
    if list(runs) == [LATEST]:
        return History(recent_history(today).sources[:1])
    return named_history((run.folder.path for run in find_runs(runs)), today)


def _basis(history: History) -> Basis:
    trials, names = history.trials, [source.name for source in history.sources]
    total = int(trials.sum())
    return Basis(names, int((trials > 0).sum()), total, int(history.wins.sum()) / total)


def _steady_margin(shape: Shape) -> float | None:
    return narrowest_margin(shape, simulate(shape, suites_like(steady(shape.cases), _ROUGH_GATES)))
