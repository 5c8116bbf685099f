"""A suite's stored evidence on trust, as it stood at one moment."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.agreement import Agreement, agreement_record, labels_fingerprint
from shiphold.records.evidence.calibration import Calibration, read_calibrations
from shiphold.records.evidence.judge_labels import judge_label_ledger
from shiphold.records.evidence.reliability import Steadiness, reliability_ledger
from shiphold.records.evidence.screens import Screen, screen_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.results import CaseInfo


class Trust(Struct, frozen=True, kw_only=True):
    suite_file: Path | None = None
    is_lost: bool = False
    """Whether the suite file is not there, as when a run was moved away from it."""
    calibrations: tuple[Calibration, ...] = ()
    labelled_judges: frozenset[str] = frozenset()
    """The names of the judges' checks that have labels."""
    reliability: dict[str, Steadiness] = {}
    """By the judge's fingerprint."""
    screens: dict[str, Screen] = {}
    agreement: Agreement | None = None
    labels: str | None = None
    """The fingerprint of today's labels."""

    @classmethod
    def of(cls, suite_file: Path) -> Self:
        folder = TrustFolder.of(suite_file)
        agreement = agreement_record(folder).read()
        return cls(
            suite_file=suite_file,
            is_lost=not suite_file.exists(),
            calibrations=read_calibrations(folder),
            labelled_judges=frozenset(each.judge for each in judge_label_ledger(folder)),
            reliability={each.fingerprint: each for each in reliability_ledger(folder)},
            screens={each.case: each for each in screen_ledger(folder)},
            agreement=agreement,
            labels=labels_fingerprint(folder) if agreement else None,
        )

    def with_screens(self, screens: Iterable[Screen]) -> Self:
        """With those that a gate ran by itself, which no stored screen overrules."""
        return replace(self, screens=self.screens | {each.case: each for each in screens})

    def screens_of(self, cases: Mapping[str, CaseInfo]) -> dict[str, Screen]:
        """Those that were made of these very cases and checks."""
        return {
            case: screen
            for case, screen in self.screens.items()
            if (info := cases.get(case))
            and (info.input, info.checks) == (screen.input, screen.checks)
        }
