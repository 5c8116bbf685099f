"""What a caller may say about a run, beyond its suite."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Purpose
from shiphold.sandbox.held import Held
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.fields import Positive, Quantity, Text
from shiphold.suite.schema.suite_file import RepeatCount
from shiphold.suite.select import Selection
from shiphold.suite.variants import Given
from shiphold.wording import suggest

Names = tuple[str, ...]

_SCHEDULER = re.compile(r"(tcp|tls)://([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class Options(Struct, frozen=True, kw_only=True):
    out: Path | None = None
    resume: Path | None = None
    resume_or_start: bool = False
    retry_errors: bool = False
    agent: Held | None = None
    variants: dict[Text, Held] = {}
    replay: bool = False
    variant: Names = ()
    baseline: str | None = None
    candidate: Names = ()
    against: str | None = None
    alias_commit: str | None = None
    """The commit that `against` stands for, where that is an alias."""
    baseline_run: Names = ()
    matrix: bool = False
    simulator: Text | None = None
    sample: Positive | None = None
    case: Names = ()
    tag: Names = ()
    category: Names = ()
    repeats: RepeatCount | None = None
    max_repeats: RepeatCount | None = None
    single_trial: bool = False
    concurrency: Annotated[int, Meta(ge=1, le=4096)] | None = None
    cluster: str | None = None
    max_cost_usd: Quantity | None = None
    max_agent_calls: Positive | None = None
    purpose: Purpose | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.agent, self.variants, self.replay))) > 1:
            raise ValueError("give either `agent` or `variants`, or else `replay`")
        if self.resume_or_start and (self.out is None or self.resume is not None):
            raise ValueError("--resume-or-start goes with --out DIR, and not with --resume")
        if self.retry_errors and self.resume is None and not self.resume_or_start:
            raise ValueError("--retry-errors goes with --resume RUN")
        if sum(map(bool, (self.repeats, self.max_repeats, self.single_trial))) > 1:
            raise ValueError("give only one of --repeats, --max-repeats and --single-trial")
        if self.cluster is not None and not _SCHEDULER.fullmatch(self.cluster):
            raise ValueError("--cluster takes the address of a Dask scheduler: tcp://HOST:PORT")
        if self.cluster and (self.agent or self.variants or self.replay):
            raise ValueError(
                "a cluster's workers load the agent that the suite file names, so --cluster does "
                "not go with --replay, or with functions given from Python"
            )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """From keyword arguments. One name may stand for a list of names."""
        defaults = {field.name: field.default for field in msgspec.structs.fields(cls)}
        if unknown := [name for name in given if name not in defaults]:
            raise InputError(f"there is no option `{unknown[0]}`. {suggest(unknown[0], defaults)}")
        values = {
            name: (str(value),) if defaults[name] == () and isinstance(value, str | Path) else value
            for name, value in _with_variants(given).items()
            if value is not None
        }
        try:
            return msgspec.convert(values, cls, dec_hook=lambda kind, value: kind(value)).settled()
        except msgspec.ValidationError as error:
            raise InputError(str(error).replace("`$.", "option `")) from None

    def settled(self) -> Self:
        """With `resume_or_start` turned into a resume, if there is a run in `out`."""
        if self.resume_or_start and self.out and RunFolder(self.out).manifest_file.exists():
            return replace(self, resume=self.out, resume_or_start=False)
        return self

    def given(self, suite: Path) -> Given:
        """What stands in for this suite's agents."""
        if self.replay:
            return Given(variants={"recorded": AgentSpec(replay=True)})

        def spec(function: Held) -> AgentSpec:
            return AgentSpec(python=function.name(suite.parent.resolve()))

        variants = {name: spec(function) for name, function in self.variants.items()}
        return Given(spec(self.agent) if self.agent else None, variants)

    @property
    def selection(self) -> Selection:
        return Selection(self.case, self.tag, self.category, self.sample)

    @property
    def drift(self) -> str | None:
        """Lets a `run` take its one variant from the commit `against`. A check outlasts crashes."""
        return {"drift pin": "pin", "drift check": "check"}.get(self.purpose or "")

    @property
    def exact_repeats(self) -> int | None:
        return 1 if self.single_trial else self.repeats


def _with_variants(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """`baseline` and `candidate` as functions are short for two variants of those names."""
    sides = {name: given.get(name) for name in ("baseline", "candidate")}
    if not any(map(callable, sides.values())):
        return given
    if not all(map(callable, sides.values())) or given.get("variants"):
        raise InputError("give both `baseline` and `candidate` as functions, or give `variants`")
    return {**given, "variants": sides, "baseline": "baseline", "candidate": None}
