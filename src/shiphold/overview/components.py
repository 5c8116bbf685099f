"""The parts that a suite can have, and how far this one has each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, get_args

from msgspec import UNSET, Struct
from msgspec.structs import astuple, replace

from shiphold.errors import InputError
from shiphold.overview.today import Today
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import Detail, DriftCheck, DriftPin, Event
from shiphold.records.evidence.imports import Import
from shiphold.records.folder import latest_file
from shiphold.suite.loaded import Suite
from shiphold.suite.policy import ALL
from shiphold.suite.schema.declared import Category
from shiphold.wording import count

Phase = Literal["assess", "build", "judge", "validated"]
Stage = Literal["assess", "build", "judge", "watch"]

_MOST_OTHER = 0.1
_SIDE_EFFECT_KINDS = ("changes_only", "tool_forbidden")


class Component(Struct, frozen=True):
    name: str
    phase: Stage
    state: Literal["done", "partly", "not yet"]
    detail: str


def _component(phase: Stage, name: str, has: int, noun: str = "", of: int = 0) -> Component:
    """The suite `has` so many of the `noun`, and is whole with `of` them."""
    if has < of:
        detail = f"{has:,} of {count(of, noun)}"
        return Component(name, phase, "partly" if has else "not yet", detail)
    detail = count(has, noun) if has and noun else ""
    return Component(name, phase, "done" if has else "not yet", detail)


_assess, _build, _judge, _watch = (partial(_component, phase) for phase in get_args(Stage))


def traffic_of(imports: Sequence[Import]) -> Component:
    return _assess("imported traffic", sum(entry.rows for entry in imports), "trace")


def components_of(today: Today, agrees: bool) -> Iterator[Component]:
    suite, cases, declared = today.suite, today.suite.cases, today.views.headline.declared
    it = suite.inventory
    told = sum(map(bool, (it.channels, it.triggers, it.instructions)))
    yield _assess("inventory", min(told, 2) if it.draft else told, "part", 3)
    yield _assess("categories", sum(bool(case.category) for case in cases), "case", len(cases))
    yield _assess("traffic shares", len(declared.shares), "share", len(suite.categories))
    described = sum(_is_described(name, each) for name, each in suite.categories.items())
    yield _assess("described categories", described, "description", len(suite.categories))
    yield _assess("coverage list", not declared.coverage_gap)
    modes = suite.failure_modes.values()
    checked = sum(bool(mode.checks or mode.monitored_by) and not mode.draft for mode in modes)
    yield _assess("checked failure modes", checked, "mode", len(modes))
    yield from _built(today)
    judges = today.views.standings.values()
    yield _judge("labelling standard", len(suite.standard), "rule")
    yield _judge("labels", len(today.opinions), "trial", suite.settings.agreement.min_labels)
    yield _judge("second labels", sum(len(each.labels) > 1 for each in today.opinions), "trial")
    yield _judge("calibrated judges", sum(bool(j.earned) for j in judges), "judge", len(judges))
    yield _judge("agreement", agrees)
    yield from _watched(today)


def _watched(today: Today) -> Iterator[Component]:
    suite = today.suite
    log: list[Detail] = []
    with suppress(InputError, OSError):  # `history --verify` says what is wrong with it
        log.extend(entry.detail for entry in AuditLog(suite.path))
    events = [each for each in log if isinstance(each, Event)]
    kinds = {type(each) for each in log}
    drift = _watch("drift checks", len(kinds & {DriftPin, DriftCheck}), "step", 2)
    yield replace(drift, state="partly", detail="an alarm stands") if today.drift_alarm else drift
    is_shadowed = any(each.what.startswith("shadow") for each in events)
    yield _watch("shadow traffic", is_shadowed or latest_file(suite.path, "shadow").exists())
    yield _watch(
        "A/B rollouts", len({e.facts["rollout"] for e in events if "rollout" in e.facts}), "rollout"
    )
    yield _watch("monitored traces", latest_file(suite.path, "monitor").exists())


def _is_described(name: str, category: Category) -> bool:
    """A large `other` hides kinds of request that need categories of their own."""
    is_catch_all = name.lower() == "other" and (category.share or 0) >= _MOST_OTHER
    facts = category.description, category.example, category.worth, category.cost_of_failure
    return all(facts) and not (category.draft or is_catch_all)


def _budgets(suite: Suite) -> Component:
    budgets = suite.settings.budgets
    return _build("budgets", len(budgets), "budget", 0 if ALL in budgets else len(suite.categories))


def _built(today: Today) -> Iterator[Component]:
    suite, cases, size = today.suite, today.suite.cases, len(today.cases)
    agents = [variant.agent for variant in suite.variants if variant.agent]
    shared = any(check.judge is UNSET for check in suite.checks)
    in_code = (c.expect is not UNSET or any(k.judge is UNSET for k in c.checks) for c in cases)
    sound = sum(not screen.faults for screen in today.views.headline.screens.values())
    has_world = any(astuple(suite.settings.hooks)) or any(case.fakes for case in cases)
    accepted = sum(bool(case.provenance and case.provenance.synthetic) for case in cases)
    yield _build("live agent", sum(not agent.replay for agent in agents), "variant")
    yield _build("cases", size, "case")
    yield _build("code checks", size if shared else sum(in_code), "case", size)
    kinds = ({check.kind for check in (*case.checks, *suite.checks)} for case in cases)
    guarded = sum(not own.isdisjoint(_SIDE_EFFECT_KINDS) for own in kinds)
    yield _build("side-effect checks", guarded, "case")
    yield _build("screens", sound if "cases_screened" in today.unmet else size, "case", size)
    yield _build("baseline", len(today.measured), "case", size)
    yield _build("gate", today.was_gated)
    yield _budgets(suite)
    yield _build("hooks or fakes", has_world)
    yield _build("sandbox", any(agent.box for agent in agents))
    yield _build("holdout", sum(case.holdout for case in cases), "case")
    yield _build("synthetic cases", accepted, "case", accepted + len(suite.unaccepted))
