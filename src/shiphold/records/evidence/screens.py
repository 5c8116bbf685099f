"""Whether each case was shown to tell a right answer from none."""

from typing import Literal

from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored

Finding = Literal["pass", "fail", "exempt", "not_run"]
"""Of the screen itself: `pass` is what a sound case gets."""


class Screen(Stored, frozen=True, kw_only=True, tag="shiphold/screen@1"):
    """It holds for a case only while both hashes are those of its `CaseInfo`."""

    case: str
    input: str | None
    checks: str | None
    reference: Finding
    do_nothing: Finding
    claim_success: Finding
    """Doing nothing while claiming success."""
    wordings: Finding
    wrong_numbers: Finding
    """Only ever reported."""
    faults: tuple[str, ...] = ()
    """Why the case is kept out of the headline, as sentences."""
    trusting_checks: tuple[str, ...] = ()
    """The checks that took the agent's word."""
    takes_any_text: bool = False
    """Its checks look only at the form of an answer."""
    asked_judges: bool = False
    read_by: tuple[str, ...] = ()
    is_public: bool = False


def screen_ledger(folder: TrustFolder) -> Ledger[Screen]:
    """The last line for a case stands."""
    return Ledger(folder.path / "screens.jsonl", Screen)
