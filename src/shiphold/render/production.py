"""The latest drift, shadow, monitor and rollout results of a suite, which its report carries."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from shiphold.errors import ShipholdError
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import DriftPin, Entry, Event
from shiphold.records.folder import latest_file
from shiphold.records.gitignore import ignored_by_git
from shiphold.records.ledger import Record, Stored
from shiphold.records.manifest import now
from shiphold.render.sheet import Block, Panel, Sheet, Statement

Kept = Literal["shadow", "monitor"]

_QUOTING = ("UNMEASURED", "ERROR")
"""These repeat an error, which may quote a user, or a pair that is stored encrypted."""
_LEFT_OUT = "the command's own output says why"


class Latest(Stored, frozen=True, kw_only=True, tag="shiphold/latest-sheet@1"):
    at: datetime | None
    sheet: Sheet


def keep(suite_file: Path, kind: Kept, sheet: Sheet) -> None:
    """For a result that cannot be worked out again from the suite's records."""
    if suite_file.is_file():
        try:
            ignored_by_git((record := _record(suite_file, kind)).path.parent)
            record.write(Latest(at=now(), sheet=_unquoted(sheet)))
        except OSError as error:
            logging.getLogger("shiphold").warning("warning: not kept for the report: %s", error)


def latest_of(suite_file: Path, *, with_text: bool) -> dict[str, Latest]:
    """By title. One that cannot be read says so, and does not cost the report."""
    found = {}
    for title, read in _sources(suite_file):
        try:
            latest = read()
        except (ShipholdError, OSError) as error:
            said = Statement(str(error), "UNREADABLE", "open")
            latest = Latest(at=None, sheet=Sheet(title, "", [Panel(None, [said])]))
        if latest:
            found[title] = latest if with_text else replace(latest, sheet=_words(latest.sheet))
    return found


def _sources(suite_file: Path) -> Iterator[tuple[str, Callable[[], Latest | None]]]:
    entries: list[Entry] | None = None
    with suppress(ShipholdError, OSError):  # `_drift` then says why
        entries = list(AuditLog(suite_file))
    if entries is None or any(isinstance(entry.detail, DriftPin) for entry in entries):
        yield "Drift", partial(_drift, suite_file)
    yield "Shadow traffic", _record(suite_file, "shadow").read
    yield "Live traces", _record(suite_file, "monitor").read
    events = (entry.detail.facts for entry in entries or () if isinstance(entry.detail, Event))
    for path, name in {
        e["path"]: e["rollout"] for e in events if {"path", "rollout"} <= {*e}
    }.items():
        yield f"Rollout {name}", partial(_rollout, suite_file.parent / path)


def _record(suite_file: Path, kind: Kept) -> Record[Latest]:
    return Record(latest_file(suite_file, kind), Latest)


def _drift(suite_file: Path) -> Latest:
    from shiphold.release.drift.report import report
    from shiphold.release.drift.series import Series
    from shiphold.render.views.drift import sheet

    drift = report(Series.of(suite_file))
    return Latest(at=(drift.check or drift.reference).at, sheet=_unquoted(sheet(drift)))


def _rollout(file: Path) -> Latest | None:
    from shiphold.online.rollout.report import last_report
    from shiphold.render.views.rollout import sheet

    report = last_report(file) if file.is_file() else None
    return Latest(at=report.analysis.at, sheet=sheet(report)) if report else None


def _unquoted(sheet: Sheet) -> Sheet:
    def safe(block: Block) -> Block:
        is_quoting = isinstance(block, Statement) and block.word in _QUOTING
        return replace(block, text=_LEFT_OUT) if is_quoting else block

    return replace(sheet, panels=[Panel(p.title, [*map(safe, p.blocks)]) for p in sheet.panels])


def _words(sheet: Sheet) -> Sheet:
    """ALARM or WORSE alone, since even a table's labels can come from production's traces."""

    def words(blocks: Sequence[Block]) -> list[Block]:
        tones = {b.word: b.tone for b in blocks if isinstance(b, Statement) and b.word}
        return [Statement("", word, tone) for word, tone in tones.items()]

    return replace(sheet, panels=[Panel(None, words(panel.blocks)) for panel in sheet.panels])
