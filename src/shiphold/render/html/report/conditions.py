"""The conditions of a result: what ran, when, how often and at what cost."""

from collections.abc import Iterator

from msgspec.structs import asdict

from shiphold.records.evidence.imports import Import
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.trust.model import Build, RunConditions
from shiphold.wording import count, dollars, some


def conditions_of(card: Scorecard) -> Iterator[tuple[str, str]]:
    paths = dict.fromkeys(origin.path for each in card.sources.values() for origin in each)
    yield "Results", some([f"`{path}`" for path in paths]) + _grading(card.grading)
    if known := card.conditions:
        yield "Started", f"{known.started:%Y-%m-%d %H:%M} UTC, offline, shiphold {known.shiphold}"
        yield "Repeats", _repeats(known)
    if known and known.simulator:
        yield "Simulated user", known.simulator.name
    if known and known.imports:
        yield "Cases from", some([*map(_imported, known.imports)])
    spent = {name: usd for name, usd in asdict(card.spend).items() if usd is not None}
    yield (
        "Cost",
        ", ".join(f"{dollars(x)} for {name}" for name, x in spent.items()) or "not reported",
    )
    for name, variant in card.variants.items():
        size = f"{count(variant.trials, 'trial')} of {count(variant.cases, 'case')}"
        build = known.variants.get(name) if known else None
        yield name, " · ".join([size, *_build(build, variant.models)])


def _imported(entry: Import) -> str:
    days = f", {w.first:%Y-%m-%d} to {w.last:%Y-%m-%d}" if (w := entry.window) else ""
    return f"import `{entry.id}` ({count(entry.rows, 'trace')} from {entry.source}{days})"


def _grading(number: int) -> str:
    return f", grading {number}" if number else ""


def _repeats(known: RunConditions) -> str:
    least, most = known.repeats.min, known.repeats.max
    return count(most, "round") if least == most else f"{least:,} to {count(most, 'round')}"


def _build(build: Build | None, seen: list[str]) -> Iterator[str]:
    asked = build.model if build else None
    if build:
        yield f"{build.kind} agent"
    if asked:
        yield f"model `{asked}`"
    if seen and seen != [asked]:
        yield "answered by " + some([f"`{model}`" for model in seen], 20)
    if build and build.commit:
        yield f"commit `{build.commit[:10]}`" + " with uncommitted changes" * bool(build.dirty)
