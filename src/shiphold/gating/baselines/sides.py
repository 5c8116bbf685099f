"""Who takes part in a run, and where each of them runs."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from msgspec.structs import astuple, replace

from shiphold import values
from shiphold.agents.stand_in import HOW_TO_BUILD, Probation
from shiphold.errors import InputError
from shiphold.gating.baselines import isolation
from shiphold.gating.baselines.checkout import Checkout
from shiphold.gating.baselines.environment import furnish, left_behind, shortcomings
from shiphold.gating.baselines.hooks import install_hooks
from shiphold.gating.baselines.self_comparison import (
    refuse_held_functions,
    refuse_one_image,
    refuse_one_url,
    vet_command,
)
from shiphold.records.manifest import Code, Stop
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.eval_files import name_of
from shiphold.runner.hooks import World
from shiphold.runner.rig import Entrant, Rig, assemble, build_world, enter, loaded_files
from shiphold.sandbox.redirect import Redirect
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import Variant

UNNAMED, WORKING_TREE, STORED = "default", "working tree", "stored"


class Skip(Enum):
    """For which candidates no call is made, when no file that matters differs from the commit."""

    NEVER = auto()
    IF_LIKE_BASELINE = auto()
    """Whoever chooses another candidate wants it compared, whether or not it is new."""
    IF_AS_THEY_WERE = auto()

    def covers(self, candidates: Sequence[Variant], baseline: Variant, checkout: Checkout) -> bool:
        earlier = checkout.suite.variants if self is Skip.IF_AS_THEY_WERE else [baseline]
        return self is not Skip.NEVER and {*map(_does, candidates)} <= {*map(_does, earlier)}


@dataclass(frozen=True)
class Sides:
    rig: Rig
    baseline: str | None
    elsewhere: dict[str, Code] = field(default_factory=dict)
    """The code of a baseline from another commit."""
    gate_changes: tuple[str, ...] = ()
    unchanged: Stop | None = None


@dataclass(frozen=True)
class _Seat:
    """A baseline that is ready, and what a person should know of how it was made so."""

    entrant: Entrant
    world: World | None = None
    notes: tuple[str, ...] = ()


class Stage:
    """Sets up the variants of `suite`. All that it starts or copies ends with `exits`."""

    def __init__(self, suite: Suite, exits: ExitStack, *, patient: bool = False) -> None:
        """When `patient`, a baseline that fails its first calls is measured, and not refused."""
        self._suite = suite
        self._patient = patient
        self._exits = exits
        # Checks may import the candidate, which may set variables for itself.
        self._inherited = dict(os.environ)
        self._workspace = exits.enter_context(Workspace(suite.folder))

    def of_suite(self, variants: Sequence[Variant], baseline: str | None) -> Sides:
        return Sides(self._assemble(variants, self._site(variants)), baseline)

    def with_twin(self, variant: Variant) -> Sides:
        """The one variant on both sides, for stored trials to stand in for the baseline."""
        rig = self.of_suite([variant], None).rig
        twin = dataclasses.replace(
            rig.entrants[variant.name], variant=replace(variant, name=STORED)
        )
        return Sides(rig.with_baseline(twin, variant.name), STORED)

    def against(
        self, checkout: Checkout, was: Variant, variants: Sequence[Variant], skip: Skip
    ) -> Sides:
        """Beside `was`, the baseline of another commit."""
        refuse_one_url(self._suite, was, variants)
        refuse_one_image(self._suite, was, variants)
        _refuse_no_earlier_version(checkout, was)
        baseline = replace(was, name=_name_of(checkout, variants))
        site = self._site(variants, checkout)
        rig = self._assemble(variants, site)
        code, changes = checkout.code(rig.grader), tuple(checkout.changes(rig))
        if unchanged := checkout.unchanged(rig) if skip.covers(variants, was, checkout) else None:
            seat = _Seat(dataclasses.replace(rig.entrants[variants[0].name], variant=baseline))
        elif _has_code(was):
            seat = self._in_checkout(baseline, checkout, site)
        else:
            seat = _Seat(enter(self._suite, baseline, self._workspace, _whose(baseline)))
        known_as = baseline.name if was.name == UNNAMED else was.name
        rig = rig.with_baseline(seat.entrant, known_as, seat.world)
        return Sides(rig, baseline.name, {baseline.name: code}, changes + seat.notes, unchanged)

    def alone(self, checkout: Checkout, was: Variant) -> Sides:
        """Only `was`, a variant of another commit, on today's cases."""
        sides = self.against(checkout, was, [], Skip.NEVER)
        return Sides(sides.rig, None, sides.elsewhere)

    def _in_checkout(self, baseline: Variant, checkout: Checkout, candidates: Workspace) -> _Seat:
        _refuse_misplaced_hooks(checkout)
        suite, redirect = self._suite, furnish(checkout, self._inherited)
        if suite.settings.isolate:
            isolation.strip(checkout.root, checkout.suite, self._hidden, suite)
        site = self._hosted(checkout.folder, redirect, f"the baseline `{baseline.name}`")
        missing = left_behind(checkout)
        entrant = self._enter_baseline(baseline, site, missing)
        of_hooks = install_hooks(suite, candidates, entrant, checkout.folder)
        world = build_world(suite, site, _whose(baseline))
        return _Seat(entrant, world, (*of_hooks, *shortcomings(checkout, missing)))

    def _enter_baseline(self, baseline: Variant, site: Workspace, missing: list[str]) -> Entrant:
        suite = self._suite
        try:
            entrant = enter(suite, baseline, site, _whose(baseline))
            if argv := entrant.spec.command:
                vet_command(suite, [*map(str, argv)], site, _whose(baseline))
        except InputError as error:
            raise InputError(f"{error}\n{HOW_TO_BUILD}.") from None
        calls = (
            sys.maxsize if self._patient else min(suite.settings.stop_after, 2 * len(suite.cases))
        )
        agent = Probation(entrant.agent, calls, missing, Secrets(suite.secret_names()))
        return dataclasses.replace(entrant, agent=agent, files=loaded_files(site, [entrant.spec]))

    def _assemble(self, variants: Sequence[Variant], site: Workspace) -> Rig:
        return assemble(self._suite, variants, self._workspace, site)

    def _site(self, variants: Sequence[Variant], checkout: Checkout | None = None) -> Workspace:
        """Beside a hosted baseline the candidates are hosted too, so that neither is the slower."""
        suite = self._suite
        if suite.settings.isolate and any(map(_has_code, variants)):
            origin = isolation.root_of(suite)
            target = isolation.copy_without(self._hidden, suite, self._exits)
            folder = target / name_of(suite.folder, origin)
        elif checkout and any(map(_has_code, (*variants, *checkout.suite.variants))):
            origin, target, folder = checkout.root, checkout.repository.root, suite.folder
        else:
            return self._workspace
        refuse_held_functions(suite, variants)
        return self._hosted(folder, Redirect(origin, target, self._inherited), "the agent")

    def _hosted(self, folder: Path, redirect: Redirect, owner: str) -> Workspace:
        from shiphold.agents.hosted import HostedWorkspace

        folder.mkdir(parents=True, exist_ok=True)
        site = HostedWorkspace(folder, redirect, self._suite.settings.hooks, owner)
        return self._exits.enter_context(site)

    @cached_property
    def _hidden(self) -> set[Path]:
        return isolation.hidden_files(self._suite, self._workspace)


def _refuse_no_earlier_version(checkout: Checkout, was: Variant) -> None:
    if not checkout.path.is_file() and not _has_code(was):
        message = (
            f"{checkout.path.name} does not exist at {checkout.source.ref} and this agent has no code, so "
            "it would be compared with itself. Give each version a variant and leave out "
            "--against. If the suite was renamed, merge the rename before changing it"
        )
        raise refuse_at(checkout.today, message, key="agent")


def _refuse_misplaced_hooks(checkout: Checkout) -> None:
    """From another depth, their paths could lead out of the checkout."""
    then = checkout.folder.relative_to(checkout.root)
    now = checkout.today.folder.relative_to(checkout.repository.root)
    if len(then.parts) != len(now.parts) and any(astuple(checkout.today.settings.hooks)):
        message = (
            f"the suite was {then / checkout.path.name} at {checkout.source.ref}, and today's hooks "
            "cannot be run from there. Merge the move by itself, and gate what follows it"
        )
        raise refuse_at(checkout.today, message, key="hooks")


def _name_of(checkout: Checkout, candidates: Sequence[Variant]) -> str:
    ref, commit = checkout.source.ref, checkout.source.commit
    name = commit[:12] if ref == commit else ref
    return f"{name}@{commit[:7]}" if any(each.name == name for each in candidates) else name


def _whose(baseline: Variant) -> str:
    return f"the baseline `{baseline.name}` cannot run: "


def _does(variant: Variant) -> str:
    return values.fingerprint((variant.agent, variant.model, variant.params))


def _has_code(variant: Variant) -> bool:
    return variant.agent is not None and variant.agent.endpoint is None
