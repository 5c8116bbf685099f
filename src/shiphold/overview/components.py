"""The parts that a suite can have, and how far this one has each."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import UNSET, Struct
from msgspec.structs import astuple

from shiphold.overview.today import Today
from shiphold.records.evidence.imports import Import
from shiphold.wording import count

Phase = Literal["assess", "build", "judge", "validated"]

_PARTS: dict[Phase, tuple[str, ...]] = {
    "assess": ("imported traffic", "categories", "traffic shares", "coverage list"),
    "build": (
        *("live agent", "cases", "code checks", "screens", "baseline", "gate", "budgets"),
        *("hooks or fakes", "sandbox", "holdout", "synthetic cases"),
    ),
    "judge": ("labelling standard", "labels", "second labels", "calibrated judges", "agreement"),
}

Found = tuple[str, int, int, str]
"""A name, how many it has, how many would make it whole, and of what."""


class Component(Struct, frozen=True):
    name: str
    phase: Phase
    state: Literal["done", "partly", "not yet"]
    detail: str


def components_of(today: Today | None, imports: Sequence[Import], agrees: bool) -> list[Component]:
    traffic = "imported traffic", sum(entry.rows for entry in imports), 0, "trace"
    parts = [traffic, *([*_declared(today), *_earned(today, agrees)] if today else ())]
    found = {name: rest for name, *rest in parts}
    return [
        _component(name, phase, *found.get(name, (0, 0, "")))
        for phase, names in _PARTS.items()
        for name in names
    ]


def _component(name: str, phase: Phase, has: int, of: int, noun: str) -> Component:
    if has < of:
        return Component(
            name, phase, "partly" if has else "not yet", f"{has:,} of {count(of, noun)}"
        )
    detail = count(has, noun) if has and noun else ""
    return Component(name, phase, "done" if has else "not yet", detail)


def _declared(today: Today) -> Iterator[Found]:
    suite, cases, declared = today.suite, today.suite.cases, today.views.headline.declared
    agents = [variant.agent for variant in suite.variants if variant.agent]
    shared = any(check.judge is UNSET for check in suite.checks)
    in_code = (c.expect is not UNSET or any(k.judge is UNSET for k in c.checks) for c in cases)
    has_world = any(astuple(suite.settings.hooks)) or any(case.fakes for case in cases)
    accepted = sum(bool(case.provenance and case.provenance.synthetic) for case in cases)
    yield "categories", sum(bool(case.category) for case in cases), len(cases), "case"
    yield "traffic shares", len(declared.shares), len(suite.categories), "share"
    yield "coverage list", not declared.coverage_gap, 0, ""
    yield "live agent", sum(not agent.replay for agent in agents), 0, "variant"
    yield "cases", len(cases), 0, "case"
    yield "code checks", len(cases) if shared else sum(in_code), len(cases), "case"
    yield "budgets", len(suite.settings.budgets), 0, "budget"
    yield "hooks or fakes", has_world, 0, ""
    yield "sandbox", any(agent.box for agent in agents), 0, ""
    yield "holdout", sum(case.holdout for case in cases), 0, "case"
    yield "synthetic cases", accepted, accepted + len(suite.unaccepted), "case"
    yield "labelling standard", len(suite.standard), 0, "rule"


def _earned(today: Today, agrees: bool) -> Iterator[Found]:
    cases, judges = len(today.cases), today.views.standings.values()
    least = today.suite.settings.agreement.min_labels
    sound = sum(not screen.faults for screen in today.views.headline.screens.values())
    yield "screens", sound if "cases_screened" in today.unmet else cases, cases, "case"
    yield "baseline", len(today.measured), cases, "case"
    yield "gate", any(run.manifest.command == "gate" for run in today.finished), 0, ""
    yield "labels", len(today.opinions), least, "trial"
    yield "second labels", sum(len(each.labels) > 1 for each in today.opinions), 0, "trial"
    yield "calibrated judges", sum(bool(each.earned) for each in judges), len(judges), "judge"
    yield "agreement", agrees, 0, ""
