"""The words that every format uses for a verdict and for a change to the gate."""

from shiphold.gating.scorecards import Unscored
from shiphold.render.outline import Outline, Section

SIGN_OFF = "The gate itself changed. A person should sign this off:"
NOT_BLOCKING = " (not blocking)"
PROVISIONAL = " (provisional)"


def label(judged: Outline | Section | Unscored) -> str:
    if isinstance(judged, Unscored):
        return "ERROR"
    if judged.verdict is None:
        return "DONE"
    return (
        judged.verdict.upper()
        + PROVISIONAL * judged.provisional
        + NOT_BLOCKING * (not judged.blocking)
    )


def gravity(words: str) -> tuple[bool, bool, int]:
    """Sorts labels as their exit statuses rank: what blocks comes first, the gravest on top."""
    rank = ("ERROR", "BLOCK", "HOLD", "SHIP", "DONE").index(words.split()[0])
    return is_fine(words), words.endswith(NOT_BLOCKING), rank


def is_fine(words: str) -> bool:
    return words.split()[0] in ("SHIP", "DONE")
