"""What a variant's results depend on besides the cases, and how two such builds differ."""

from collections.abc import Iterable, Sequence
from typing import Self

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.records.manifest import Manifest, SimulatorInfo, VariantInfo
from shiphold.runner.conditions import agent_differences, simulator_difference
from shiphold.wording import suggest

_AGENT_KINDS = ("agent", "model", "params", "code")
_VARIABLES = {
    **{kind: (kind,) for kind in (*_AGENT_KINDS, "timeout", "hooks")},
    # These name what was changed, and it may be written in any of several places.
    "prompt": ("agent", "params", "code"),
    "tools": ("agent", "params", "code"),
    "config": ("agent", "params"),
}


class Build(Struct, frozen=True):
    agent: VariantInfo
    timeout: float
    hooks: str
    simulator: SimulatorInfo | None = None

    @classmethod
    def of(cls, manifest: Manifest, variant: str) -> Self:
        conditions = manifest.conditions
        return cls(
            conditions.variants[variant], conditions.timeout, conditions.hooks, conditions.simulator
        )

    def differences(self, later: "Build") -> dict[str, str]:
        """A sentence for each kind of difference."""
        found = dict(agent_differences(self.agent, later.agent))
        if self.timeout != later.timeout:
            found["timeout"] = f"the timeout changed from {self.timeout:g} s to {later.timeout:g} s"
        if self.hooks != later.hooks:
            found["hooks"] = "the hooks changed"
        if sentence := simulator_difference(self.simulator, later.simulator):
            found["simulator"] = sentence
        return found


def declared_kinds(variables: Sequence[str]) -> set[str]:
    """The kinds of difference that these values of `--variable` allow."""
    if unknown := [name for name in variables if name not in _VARIABLES]:
        raise InputError(f"there is no variable `{unknown[0]}`. {suggest(unknown[0], _VARIABLES)}")
    return {kind for name in variables for kind in _VARIABLES[name]}


def require_comparable(baseline: Build, candidate: Build, declared: set[str]) -> None:
    """With nothing declared, one difference in the agent is taken to be the variable."""
    found = baseline.differences(candidate)
    if sentence := found.get("simulator"):
        raise InputError(f"{sentence}. Run both sides with one, and compare once for each")
    if found.keys() <= declared or (not declared and len(found) == 1 and in_agent(found)):
        return
    flags = " ".join(f"--variable {kind}" for kind in found if kind not in declared)
    raise InputError(
        "the two sides differ in more than the declared variable:"
        f"{listed(f'{kind}: {sentence}' for kind, sentence in found.items())}\n"
        f"Run them under the same conditions or, if all of this is meant, add {flags}"
    )


def in_agent(kinds: Iterable[str]) -> bool:
    """Whether all of these kinds of difference are the agent's own."""
    return all(kind in _AGENT_KINDS for kind in kinds)


def listed(sentences: Iterable[str]) -> str:
    return "".join(f"\n  - {sentence}" for sentence in sentences)
