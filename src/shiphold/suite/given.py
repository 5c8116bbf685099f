"""Agents that the caller gives, in place of those in the suite file."""

from msgspec import Struct
from msgspec.structs import replace

from shiphold.formats.documents import Document
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.suite_file import SuiteFile, Variant


class Given(Struct, frozen=True):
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
