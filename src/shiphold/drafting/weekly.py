"""The replay set: each week, a sample of that week's traffic, in a suite of the replay layer."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from shiphold.drafting.drafts import SIZE, Drafts, draft_tasks
from shiphold.drafting.folder import to_yaml
from shiphold.drafting.survey import Survey
from shiphold.errors import InputError
from shiphold.formats.documents import open_document
from shiphold.records.evidence.imports import Import, imports_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.privacy.redact import Redactor
from shiphold.records.traffic.trace import Trace
from shiphold.suite.load import load_as_written
from shiphold.suite.loaded import Suite
from shiphold.suite.starter import write_new
from shiphold.trust.traffic.store import imports_of, sourced_traces

_ABOUT_CASES = (
    *("suite", "description", "layer", "cases", "holdout", "categories", "failure_modes"),
    *("coverage", "standard", "threshold", "budgets"),
)
_HEAD = (
    "# The replay set of {}. `shiphold cases weekly` adds to it, and never rewrites this file.\n"
)


def draft_week(
    path: Path, *, week: str | None = None, size: int = SIZE, changes: Sequence[str] = ()
) -> Drafts:
    suite = load_as_written(path, may_be_empty=True)
    folder, imports = TrustFolder.of(path), imports_of(path)
    week = _week_of(_day_in(week) if week else _latest_day(imports))
    # Older imports need not be on this machine any more.
    imports = [entry for entry in imports if _touches(entry, week)]

    def traffic() -> Iterator[tuple[Import, Trace]]:
        every = sourced_traces(folder, imports)
        return ((entry, t) for entry, t in every if t.started and _week_of(t.started) == week)

    survey = Survey(traffic, changes, size, f"{suite.settings.seed}/{week}")
    if not survey.traces:
        raise InputError(f"no imported trace started in {week}. Choose another --week", path)
    target = path if suite.settings.layer == "replay" else _replay_suite(suite, survey, imports)
    tasks = survey.choose(by_share=True)
    # A sample that lacks the failures, or trusts what production did, would flatter the agent.
    is_fair = not survey.unusable and all(t.has_expectation for task in tasks for t in task)
    return draft_tasks(target, folder, survey, tasks, "quality_estimate" if is_fair else None, week)


def _week_of(day: date) -> str:
    return f"{day:%G-W%V}"


def _day_in(week: str) -> date:
    try:
        return date.fromisoformat(week)
    except ValueError:
        message = f"--week {week} is no week such as 2026-W14, and no day such as 2026-03-31"
        raise InputError(message) from None


def _latest_day(imports: Sequence[Import]) -> date:
    """In the last week with traffic. One that is still going is taken only for want of another."""
    if not (windows := [entry.window for entry in imports if entry.window]):
        raise InputError(
            "no imported trace says when it started, so there is no week to sample. "
            "Import again with --map started=COLUMN, or use `shiphold cases draft`"
        )
    first, last = min(each.first for each in windows), max(each.last for each in windows)
    now = datetime.now(UTC)
    return max(first, last - timedelta(weeks=1)) if _week_of(last) == _week_of(now) else last


def _touches(entry: Import, week: str) -> bool:
    window = entry.window
    return window is not None and _week_of(window.first) <= week <= _week_of(window.last)


def _replay_suite(suite: Suite, survey: Survey, imports: Sequence[Import]) -> Path:
    """A layer belongs to a whole suite, so the set has one of its own, with the same agent."""
    target = suite.path.with_suffix(".replay.yaml")
    if not target.exists():
        written = open_document(suite.path).value
        kept = {key: value for key, value in written.items() if key not in _ABOUT_CASES}
        kept.get("gate", {}).pop("accept", None)  # It names cases of the other suite.
        redact = Redactor(TrustFolder.of(suite.path), suite.secret_sources()).redact
        own = {"suite": f"{suite.name}-replay", "layer": "replay"}
        text = to_yaml(own | kept | {"categories": survey.categories(redact)})
        write_new({target: _HEAD.format(suite.path.name) + text})
    ledger = imports_ledger(TrustFolder.of(target))
    listed = {entry.id for entry in ledger}
    ledger.append(*(entry for entry in imports if entry.id not in listed))
    return target
