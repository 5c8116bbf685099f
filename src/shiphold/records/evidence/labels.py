"""What people said of whole trials. `trial` is a hash of the trial's content, and no text of it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, Protocol, TypeVar

from msgspec import Meta, Struct

from shiphold import values
from shiphold.records.attempt import Transcript
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored

TrialId = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
CauseKind = Literal["check", "no_check", "case", "judge", "standard", "label"]


class Origin(Struct, frozen=True, gc=False):
    """Where a trial was first seen."""

    run: str
    variant: str
    trial: int


class Label(Stored, frozen=True, kw_only=True, tag="shiphold/label@1"):
    """A labeller's latest line on a trial stands."""

    trial: TrialId
    case: str
    input: str
    """The hash of all that the agent was given."""
    origin: Origin
    labeller: str
    passed: bool
    note: str = ""
    chosen_by: str
    """How the trial came to be labelled."""
    standard: str
    """A hash of the rules that the labeller was shown."""
    at: datetime

    def predates(self, standard_of: Callable[[str], str]) -> bool:
        """Whether the rules for this case have changed since."""
        return self.standard != standard_of(self.case)


class Ruling(Stored, frozen=True, kw_only=True, tag="shiphold/ruling@1"):
    """The latest line on a trial stands, above every label."""

    trial: TrialId
    by: str
    passed: bool
    note: str = ""
    at: datetime


class Cause(Stored, frozen=True, kw_only=True, tag="shiphold/cause@1"):
    """Why the suite and people differ on a trial. It changes no rate."""

    trial: TrialId
    by: str
    people_passed: bool
    """The cause lapses when people come to say otherwise."""
    kind: CauseKind
    note: str = ""
    at: datetime


class Proposal(Stored, frozen=True, kw_only=True, tag="shiphold/proposal@1"):
    """A rule for the labelling standard. The last line with an id stands."""

    id: str
    text: str
    categories: tuple[str, ...] = ()
    by: str
    status: Literal["open", "accepted", "declined"] = "open"
    decided_by: str | None = None
    at: datetime


class Draft(Stored, frozen=True, kw_only=True, tag="shiphold/draft@1"):
    """A case that waits for an engineer, until the suite has one with its id."""

    id: str
    category: str | None
    input: Any
    should: str
    """What a right answer does, in words."""
    based_on: str
    by: str
    at: datetime


class KeptTrial(Stored, frozen=True, kw_only=True, tag="shiphold/kept-trial@1"):
    """A copy of a labelled trial, which outlives its run."""

    run: str
    input: str
    transcript: Transcript

    @property
    def id(self) -> str:
        """Equal for trials of one case in which the agent said and did the same."""
        t = self.transcript
        said = t.output, t.tool_calls, t.history, t.before, t.after
        return values.fingerprint((t.case, self.input, *said))

    @property
    def origin(self) -> Origin:
        return Origin(self.run, self.transcript.variant, self.transcript.trial)


class Ledgers:
    def __init__(self, folder: TrustFolder) -> None:
        self.labels = Ledger(folder.path / "labels.jsonl", Label)
        self.rulings = Ledger(folder.path / "rulings.jsonl", Ruling)
        self.causes = Ledger(folder.path / "causes.jsonl", Cause)
        self.proposals = Ledger(folder.path / "proposals.jsonl", Proposal)
        self.drafts = Ledger(folder.path / "drafts.jsonl", Draft)
        self.kept = Ledger(folder.private / "trials.jsonl", KeptTrial)


class _Dated(Protocol):
    @property
    def at(self) -> datetime: ...


Line = TypeVar("Line", bound=_Dated)


def in_time(lines: Iterable[Line]) -> list[Line]:
    """A merge of two branches may put a later line first."""
    return sorted(lines, key=lambda line: line.at.timestamp())
