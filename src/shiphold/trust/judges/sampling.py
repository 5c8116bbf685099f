"""Writes a run's items to a file, for a person to label."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.label_files import write_items
from shiphold.trust.judges.naming import command
from shiphold.trust.judges.picking import Picker
from shiphold.trust.people.pool import find_runs


class Sample(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/judge-sample@1"
    judge: str
    file: str
    items: int
    cases: int
    categories: dict[str, int]
    next: str


def sample(suite: Suite, runs: Sequence[Path], out: Path, judge: str | None, most: int) -> Sample:
    """From these runs, or else from all of the suite's own."""
    picker = Picker(suite, find_runs(suite, runs), judge)
    if not (items := picker.next_items(most, blind_only=True)):
        raise InputError(
            f"no run has an item for `{picker.name}` that still needs a label. Name a run, or make "
            "one with more cases, more repeats or another variant"
        )
    write_items(out, items, picker.judge)
    return Sample(
        judge=picker.name,
        file=str(out),
        items=len(items),
        cases=len({item.case for item in items}),
        categories=dict(Counter(sorted(item.category for item in items if item.category))),
        next=command("calibrate", suite, picker.name, "--labels", str(out), "--by", "NAME"),
    )
