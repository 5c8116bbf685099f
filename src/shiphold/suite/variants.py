"""The variants of a suite and its baseline: as written, or with agents that the caller gives."""

from msgspec import Struct
from msgspec.structs import replace

from shiphold.formats.documents import Document
from shiphold.suite.matrix import read_cells
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.suite_file import CANDIDATE_NAMES, SuiteFile, Variant

_NAME_AN_AGENT = (
    'Add `agent: {python: "module:function"}`, or an agent of another kind: `command`, `http` '
    "or `llm`"
)


class Given(Struct, frozen=True):
    """Agents that take the place of those in the suite file."""

    agent: AgentSpec | None = None
    variants: dict[str, AgentSpec] = {}

    def put_into(self, document: Document, written: SuiteFile) -> SuiteFile:
        """A variant keeps the model and params that the suite has under its name."""
        if self.variants:
            known = {variant.name: variant for variant in written.variants}
            variants = tuple(
                replace(known.get(name, Variant(name)), agent=agent)
                for name, agent in self.variants.items()
            )
            baseline = written.baseline if written.baseline in self.variants else None
            return replace(written, variants=variants, baseline=baseline)
        if self.agent and written.variants and all(each.agent for each in written.variants):
            message = "every variant names its own agent, so `agent=` would not be called"
            raise document.refuse(f"{message}. Use `variants=`", "variants")
        return replace(written, agent=self.agent) if self.agent else written


NOTHING = Given()


def read_variants(document: Document, written: SuiteFile) -> tuple[tuple[Variant, ...], str]:
    """Each with its agent, and the baseline's name. A matrix stands in if only it names agents."""
    if written.matrix and not (written.agent or written.variants or written.baseline):
        return read_cells(document, written.matrix)
    if written.agent is None and not any(variant.agent for variant in written.variants):
        raise document.refuse(f"the suite names no agent. {_NAME_AN_AGENT}")
    listed = written.variants or [Variant("default")]
    variants = tuple(replace(each, agent=each.agent or written.agent) for each in listed)
    for index, variant in enumerate(variants):
        if not variant.agent:
            message = f"the variant `{variant.name}` has no agent. {_NAME_AN_AGENT}"
            raise document.refuse(message, "variants", index)
    return variants, _baseline(document, written.baseline, [each.name for each in variants])


def _baseline(document: Document, named: str | None, names: list[str]) -> str:
    document.require_distinct("variants", names, "variants")
    document.require_known("variant", named or (), names, "baseline")
    if not named and names[1:] and names[0].lower() in CANDIDATE_NAMES:
        message = f"the first variant is the baseline, and this one is named `{names[0]}`"
        raise document.refuse(f"{message}. Say which runs today with `baseline:`", "variants")
    return named or names[0]
