"""The baseline and the candidates of a run, and the workspaces that they are loaded in."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shiphold import values
from shiphold.gating.baselines import isolation
from shiphold.gating.options import Options
from shiphold.records.manifest import Code, GitBaseline, Stop
from shiphold.runner.eval_files import name_of
from shiphold.runner.rig import Rig, assemble
from shiphold.sandbox import held
from shiphold.sandbox.redirect import Redirect
from shiphold.sandbox.watch import Watch
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import Variant

if TYPE_CHECKING:
    from shiphold.gating.baselines.checkout import Checkout

UNNAMED, WORKING_TREE, STORED = "default", "working tree", "stored"


@dataclass(frozen=True)
class Sides:
    rig: Rig
    baseline: str | None
    against: GitBaseline | None = None
    elsewhere: dict[str, Code] = field(default_factory=dict)
    """The code of a variant from another commit."""
    gate_changes: tuple[str, ...] = ()
    unchanged: Stop | None = None
    """Set when no call is to be made."""


class Loader:
    """`whole` has all the cases, and `suite` those to run. What it starts ends with `exits`."""

    def __init__(self, whole: Suite, suite: Suite, options: Options, exits: ExitStack) -> None:
        self.suite, self.options, self._whole, self._exits = suite, options, whole, exits
        # Checks may import the candidate, which may set variables for itself.
        self.inherited = dict(os.environ)
        self.workspace = exits.enter_context(Workspace(suite.folder))

    def checkout(self, source: GitBaseline, matrix: bool) -> "Checkout":
        from shiphold.gating.baselines.checkout import Checkout

        given = self.options.given(self._whole.path)
        return Checkout(self._whole, source, given, matrix, self._exits)

    def rig(self, variants: Sequence[Variant], site: Workspace | None = None) -> Rig:
        return assemble(self.suite, variants, self.workspace, site or self.site(variants))

    def site(self, variants: Sequence[Variant], checkout: "Checkout | None" = None) -> Workspace:
        """Beside a hosted baseline the candidates are hosted too, so that neither is the slower."""
        suite = self.suite
        if suite.settings.isolate and any(map(has_code, variants)):
            origin = isolation.root_of(suite)
            target = isolation.copy_without(self.hidden, suite, self._exits)
            folder, scratch = target / name_of(suite.folder, origin), target.parent
        elif checkout and any(map(has_code, (*variants, *checkout.suite.variants))):
            origin, target = checkout.root, checkout.repository.root
            folder, scratch = suite.folder, origin.parent
        else:
            return self.workspace
        _refuse_held_functions(suite, variants)
        copies = checkout.installed_copies() if checkout else {}
        watch = Watch("the agent", scratch / ".candidate-findings", copies)
        return self.hosted(folder, Redirect(origin, target, self.inherited, watch))

    def hosted(self, folder: Path, redirect: Redirect) -> Workspace:
        """One whose Python functions run in a process of their own."""
        from shiphold.agents.hosted import HostedWorkspace

        folder.mkdir(parents=True, exist_ok=True)
        site = HostedWorkspace(folder, redirect, self.suite.settings.hooks, redirect.watch.owner)
        return self._exits.enter_context(site)

    @cached_property
    def hidden(self) -> set[Path]:
        """The files that `isolate` keeps from the agent."""
        return isolation.hidden_files(self.suite, self.workspace)


def has_code(variant: Variant) -> bool:
    return variant.agent is not None and variant.agent.endpoint is None


def how_built(suite: Suite) -> str:
    return values.fingerprint(suite.settings.against)


def _refuse_held_functions(suite: Suite, variants: Sequence[Variant]) -> None:
    names = [variant.agent.python for variant in variants if variant.agent]
    if any(name and name.startswith(f"{held.__name__}:") for name in names):
        message = (
            "with `against` or `isolate` the agent runs in another process, which cannot import "
            "this function. Define it at the top of a module"
        )
        raise refuse_at(suite, message)
