"""What is asked of an alias, and exactly which version that means."""

import re
import shlex
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.gating.baselines.alias import ALIAS
from shiphold.gating.baselines.working_tree import WorkingTree
from shiphold.records.audit_entry import Detail, Moved, Terms
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Policy, VariantInfo
from shiphold.records.registry.model import Version
from shiphold.records.registry.releases import Releases
from shiphold.release.conditions import Condition, no_worse
from shiphold.runner.conditions import agent_differences, version_id
from shiphold.scorecard.bounds import Bound
from shiphold.suite.load import load_suite
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.variants import Given
from shiphold.wording import some, suggest

PRODUCTION = "production"
_NAME = re.compile(r"\w[\w.+:/ -]{0,99}")
_RESERVED = re.compile(r"latest|v\d+", re.IGNORECASE)


class Request(Struct, frozen=True, kw_only=True):
    version: str | None = None
    alias: str = PRODUCTION
    evidence: tuple[Path, ...] = ()
    """One source with both versions, or the incumbent's and then the candidate's."""
    conditions: tuple[str, ...] = ()
    first: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        if not ALIAS.fullmatch(f"@{self.alias}") or _RESERVED.fullmatch(self.alias):
            raise InputError(f"`{self.alias}` cannot be an alias. Use a word such as `staging`")
        if len(self.evidence) > 2:
            raise InputError("give --evidence once, or twice with the incumbent's first")


class Proposal:
    """Reads the alias once, so hold the lock of `releases` for as long as that must stay true."""

    def __init__(self, releases: Releases, request: Request) -> None:
        self.releases, self.request, written = releases, request, releases.written
        self.policy = Policy.of(written)
        self.terms = Terms(self.policy, written.release.conditions)
        self.conditions = [*map(Condition.parse, (*self.terms.conditions, *request.conditions))]
        self.has_agent = bool(
            written.agent or written.matrix or any(v.agent for v in written.variants)
        )
        self.pointer = releases.pointers().get(request.alias)
        self.incumbent = releases.require(self.pointer.version) if self.pointer else None

    @cached_property
    def tree(self) -> WorkingTree | None:
        """Today's suite and code. None for a suite that is only a policy."""
        if not (self.has_agent or self.releases.written.cases):
            return None
        stand_in = None if self.has_agent else AgentSpec(replay=True)
        return WorkingTree(load_suite(self.releases.path, Given(stand_in)))

    @cached_property
    def variant(self) -> str | None:
        """The variant of today's suite that was named, or else its only candidate."""
        if not (self.has_agent and self.tree):
            return None
        names, asked = list(self.tree.conditions.variants), self.request.version
        if asked is not None:
            return asked if asked in names else None
        if len(names) > 1 and self.incumbent:
            names.remove(self.tree.suite.baseline)
        if len(names) > 1:
            raise InputError(f"name the version: one of the variants {some(names, 30)}")
        return names[0]

    @cached_property
    def version(self) -> Version:
        if self.variant and self.tree:
            return self.version_of(self.tree.conditions.variants[self.variant])
        if (asked := self.request.version) is None:
            raise InputError("the suite has no agent, so name the version", self.releases.path)
        if alias := ALIAS.fullmatch(asked):
            if version := self.releases.current(alias[1]):
                return version
            raise InputError(f"the alias {alias[1]} points to nothing", self.releases.path)
        return self.releases.named(asked) or self._unregistered(asked)

    @cached_property
    def logged(self) -> list[Detail]:
        """What the audit log held before this proposal added to it."""
        return [entry.detail for entry in self.releases.log]

    @cached_property
    def moves(self) -> list[Moved]:
        """Those of this alias, oldest first."""
        return [m for m in self.logged if isinstance(m, Moved) and m.alias == self.request.alias]

    @property
    def no_worse(self) -> list[Bound]:
        """A condition of the request cannot lift a bound that the suite's own would set."""
        sets = (self.conditions[: len(self.terms.conditions)], self.conditions)
        return list(dict.fromkeys(bound for each in sets for bound in no_worse(each, self.policy)))

    @property
    def is_in_place(self) -> bool:
        return self.incumbent is not None and self.version.name == self.incumbent.name

    def differences(self, build: VariantInfo) -> dict[str, str]:
        """How a variant of some run is not the version."""
        if self.variant and self.tree:
            return self.tree.differences(build, self.variant)
        return differences_from(self.version, build)

    def version_of(self, build: VariantInfo) -> Version:
        """The registered version that the variant is, or else a new one with this build."""
        known = [*filter(None, [self.incumbent]), *self._registered]
        alike = self.differences if self.variant else lambda other: agent_differences(other, build)
        if found := next((each for each in known if each.build and not alike(each.build)), None):
            return found
        stem = re.sub(r"\W+", "-", self.variant or self.request.version or "")[:60].strip("-")
        name = f"{stem or 'version'}-{version_id(build)[:7]}"
        if any(each.name == name for each in known):  # they differ only in files that git ignores
            name += f"-{values.fingerprint(build.code.files)[:7]}"
        return Version(self._vetted(self.request.name or name), version_id(build), build)

    def command(self, verb: str, *more: str) -> str:
        return shlex.join(["shiphold", verb, str(self.releases.path), *more])

    @property
    def next_run(self) -> str:
        """What would bring the evidence that is lacking."""
        if self.version.build is None:
            return "give its results by case with --evidence"
        against = ("--against", f"@{self.request.alias}")
        return self.command("gate", *against) if self.incumbent else self.command("run")

    @cached_property
    def _registered(self) -> list[Version]:
        return self.releases.registry.versions()

    @property
    def _variants(self) -> list[str]:
        return list(self.tree.conditions.variants) if self.has_agent and self.tree else []

    def _unregistered(self, asked: str) -> Version:
        """A variant of the run that was given, or a model that shiphold does not run."""
        run = RunFolder.find(self.request.evidence[-1]) if self.request.evidence else None
        builds = run.manifest().conditions.variants if run else {}
        if asked in builds:
            return self.version_of(builds[asked])
        if self.has_agent or builds:
            known = [*self._variants, *builds, *(each.name for each in self._registered)]
            raise InputError(f"there is no variant or version `{asked}`. {suggest(asked, known)}")
        return Version(self._vetted(asked), asked)

    def _vetted(self, name: str) -> str:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"`{name}` cannot name a version. Use up to 100 letters, digits and .-"
            )
        if name.isdecimal() and self.releases.written.release.mlflow:
            raise InputError(f"MLflow has no version {name}, and it numbers new ones itself")
        if name in self._variants or any(each.name == name for each in self._registered):
            raise InputError(f"`{name}` names a variant or another version. Choose another --name")
        return name


def differences_from(version: Version, build: VariantInfo) -> dict[str, str]:
    if version.build is None:
        return {"agent": f"{version.name} is not run by shiphold"}
    return agent_differences(version.build, build)
