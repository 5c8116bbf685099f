"""Notes, decisions and questions, and what the activity log holds since the last checkpoint."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shiphold.errors import InputError
from shiphold.overview.folder import from_here, runs_by_suite, suites_here
from shiphold.records.activity import MAX_TEXT, Entry, NoteKind, activity_log, append, scrubbed
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.suite.load import load_as_written
from shiphold.wording import some


def add_note(text: str, kind: NoteKind, answers: int | None = None) -> Entry:
    if not 0 < len(text.strip()) <= MAX_TEXT:
        raise InputError(f"a note needs 1 to {MAX_TEXT:,} characters")
    [text] = scrubbed([text.strip()], _secret_sources())
    if answers is not None:
        _require_open(answers)
    with locked(activity_log().path):  # so that two questions never share a number
        asked = (entry.question or 0 for entry in activity_log())
        number = max(asked, default=0) + 1 if kind == "question" else answers
        append(entry := Entry(at=now(), kind=kind, text=text, question=number))
    return entry


def _secret_sources() -> Iterator[str | Path]:
    for path in suites_here([*runs_by_suite(())]):
        with suppress(InputError):  # a note may well be about a suite that does not load
            yield from load_as_written(path).secret_sources()


def _require_open(number: int) -> None:
    numbers = [str(entry.question) for entry in open_questions([*activity_log()])]
    if str(number) not in numbers:
        raise InputError(f"question {number} is not open. Open: {some(numbers, 30) or 'none'}")


def open_questions(log: Sequence[Entry]) -> list[Entry]:
    answered = {entry.question for entry in log if entry.kind == "answer"}
    return [entry for entry in log if entry.kind == "question" and entry.question not in answered]


def since_checkpoint(log: Sequence[Entry], suite: Path) -> tuple[Entry | None, list[Entry]]:
    """The suite's last checkpoint, and what followed it, but for `status` and `note` themselves."""
    last = max((n for n, entry in enumerate(log) if _is_checkpoint(entry, suite)), default=-1)
    told = [e for e in log[last + 1 :] if e.status or e.args[:1] not in (("status",), ("note",))]
    return log[last] if last >= 0 else None, told


def _is_checkpoint(entry: Entry, suite: Path) -> bool:
    if entry.args[:1] != ("status",) or entry.status or not (page := entry.option("--html")):
        return False
    named = [word for word in entry.args[1:] if word != page and not word.startswith("-")]
    return not named or from_here(Path(named[0])) == from_here(suite)
