"""What people said of the items that a judge grades."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored
from shiphold.values import fingerprint


class JudgeLabel(
    Stored, frozen=True, kw_only=True, omit_defaults=True, tag="shiphold/judge-label@1"
):
    """A labeller's latest line on an item stands."""

    at: datetime
    judge: str
    """The name of the judge's check, which outlasts its versions and backends."""
    labeller: str
    passed: bool
    score: float | None = None
    """From 0 to 1, where the person went through a rubric."""
    note: str | None = None
    case: str | None = None
    category: str | None = None
    for_threshold: bool = False
    """Whether the item was picked for the judge's score, so that it would bias a rate."""
    parts: dict[str, Any]
    """What the judge is shown, without secrets and personal identifiers."""


def judge_label_ledger(folder: TrustFolder) -> Ledger[JudgeLabel]:
    return Ledger(folder.path / "judge-labels.jsonl", JudgeLabel)


def label_hashes(folder: TrustFolder) -> dict[str, str]:
    """A hash of each judge's labels, whatever order a merge has left them in."""
    lines = defaultdict(set)
    for label in judge_label_ledger(folder):
        said = (label.at.timestamp(), label.labeller, label.passed, label.for_threshold)
        lines[label.judge].add(fingerprint((said, label.parts)))
    return {judge: fingerprint([judge, *sorted(hashes)]) for judge, hashes in lines.items()}
