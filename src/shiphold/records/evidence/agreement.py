"""How well the suite agrees with people on whole trials, as last measured."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from shiphold.records.evidence.calibration import Calibration
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Record, Stored
from shiphold.records.manifest import Declared
from shiphold.records.results import CaseInfo
from shiphold.stats.types import Estimate
from shiphold.suite.schema.agreement import Floors
from shiphold.values import fingerprint


class Agreement(Stored, frozen=True, kw_only=True, tag="shiphold/agreement@1"):
    at: datetime
    checks: dict[str, str | None]
    """The hash of each labelled case's checks. Under others, the measurement is stale."""
    labels: str
    """`labels_fingerprint` at the time. Under another, the measurement is stale."""
    labelled: int
    catch_rate: Estimate
    clean_pass_rate: Estimate
    validated: tuple[str, ...]
    """The categories that clear their floors. Empty while there are `shortfalls`."""
    shortfalls: tuple[str, ...]
    """What keeps the suite as a whole from being validated, as sentences."""
    inputs: dict[str, str] = {}
    """The hash of each labelled case's input. Under others, the measurement is stale."""
    judges: dict[str, float | None] = {}
    """The threshold of each judge that was calibrated, by its fingerprint."""
    floors: Floors = Floors()
    """Those that it was held to."""
    standard: str | None = None
    """A hash of the rules that people labelled by."""
    categories: dict[str, str | None] = {}
    """Of each labelled case."""

    @property
    def basis(self) -> tuple[object, ...]:
        """All that was measured."""
        cases = self.inputs, self.checks, self.categories
        return self.labels, cases, self.judges, self.floors, self.standard

    def changes_since(
        self,
        labels: str | None,
        cases: Mapping[str, CaseInfo],
        judges: Iterable[Calibration],
        declared: Declared,
        *,
        is_whole: bool,
    ) -> list[str]:
        """Why it no longer speaks for these. With `is_whole`, `cases` are all of the suite's."""
        then = {case: CaseInfo(None, self.inputs.get(case), h) for case, h in self.checks.items()}
        changes = {
            "labels, rulings or causes were added": self.labels != labels,
            "labelled cases or their checks changed": any(
                was.differs_from(cases[case]) for case, was in then.items() if case in cases
            ),
            "labelled cases were removed": is_whole and not then.keys() <= cases.keys(),
            "other judges or thresholds count": self.judges
            != {each.fingerprint: each.threshold for each in judges},
            "the `agreement` floors changed": self.floors != declared.floors,
            "the labelling standard changed": self.standard != declared.standard,
            "labelled cases changed category": any(
                cases[case].category != was
                for case, was in self.categories.items()
                if case in cases
            ),
        }
        return [change for change, happened in changes.items() if happened]


def agreement_record(folder: TrustFolder) -> Record[Agreement]:
    return Record(folder.path / "agreement.json", Agreement)


def labels_fingerprint(folder: TrustFolder) -> str:
    """A hash of all that people have said: labels, rulings and causes."""
    files = (folder.path / name for name in ("labels.jsonl", "rulings.jsonl", "causes.jsonl"))
    return fingerprint([file.read_text("utf-8").split() for file in files if file.exists()])
