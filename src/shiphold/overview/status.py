"""The status of a suite."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.existing.parts import Run
from shiphold.overview.changes import Change, changes_of
from shiphold.overview.components import Component, Phase, components_of, traffic_of
from shiphold.overview.design import Design
from shiphold.overview.folder import compared_runs, from_here, runs_by_suite, suites_here
from shiphold.overview.notes import open_questions, since_checkpoint
from shiphold.overview.steps import Step, first_step, next_step
from shiphold.overview.today import Today
from shiphold.records.activity import Entry, activity_log
from shiphold.records.evidence.agreement import Agreement
from shiphold.records.evidence.imports import Import, current_imports
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.release.drift.series import Check
from shiphold.scorecard.model import Verdict
from shiphold.scorecard.trust.model import Safeguard
from shiphold.suite.load import load_to_inspect

_USUAL = Path("suite.yaml")


class CategoryTrust(Struct, frozen=True):
    name: str | None
    """None for the cases that have no category."""
    trust: Literal["untested", "provisional", "validated"]
    cases: int
    measured: int
    """The cases of which the baseline has a graded trial."""


class Latest(Struct, frozen=True):
    run: str
    started: datetime
    verdict: Verdict | None


class Checkpoint(Struct, frozen=True):
    since: datetime | None
    activity: list[Entry]


class Status(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/status@1"
    suite: str | None = None
    """None until one is written."""
    suite_file: str
    other_suites: list[str] = []
    phase: Phase
    components: list[Component]
    categories: list[CategoryTrust] = []
    unmet_safeguards: list[Safeguard] = []
    baseline_runs: list[str] = []
    latest: Latest | None = None
    drift_alarm: Check | None = None
    """The check that raised it. It stands until the next pin."""
    changes: list[Change] = []
    next: Step
    design: Design | None = None
    questions: list[Entry] = []
    log_fault: str | None = None
    """Why the activity log could not be read to its end."""
    checkpoint: Checkpoint | None = None


def status_of(path: Path | None = None, *, is_checkpoint: bool = False) -> Status:
    log, fault = _read_log()
    runs = runs_by_suite(log)
    paths = [path] if path else suites_here([*runs])
    status = _of_suite(paths[0], runs, log) if paths else _before_suite(_USUAL, ())
    last, activity = since_checkpoint(log, Path(status.suite_file))
    return replace(
        status,
        other_suites=[*map(str, paths[1:])],
        questions=open_questions(log),
        log_fault=fault,
        checkpoint=Checkpoint(last.at if last else None, activity) if is_checkpoint else None,
    )


def _read_log() -> tuple[list[Entry], str | None]:
    """The entries up to the first fault, and that fault."""
    log: list[Entry] = []
    try:
        log.extend(activity_log())
    except (InputError, OSError) as error:
        return log, str(error)
    return log, None


def _before_suite(path: Path, imports: Sequence[Import]) -> Status:
    parts, step = [traffic_of(imports)], first_step(path, imports)
    return Status(suite_file=str(path), phase="assess", components=parts, next=step)


def _of_suite(path: Path, runs: Mapping[Path, Sequence[Run]], log: Sequence[Entry]) -> Status:
    imports = current_imports(TrustFolder.of(path)) if path.name else []
    if imports and not path.exists():
        return _before_suite(path, imports)
    today = Today(load_to_inspect(path), runs.get(from_here(path), ()), compared_runs(log))
    agreement = None if today.stale_agreement else today.trust.agreement
    changes, categories = changes_of(today), _categories(today, agreement)
    agrees = bool(agreement and not agreement.shortfalls)
    return Status(
        suite=today.suite.name,
        suite_file=str(path),
        phase=_phase(categories),
        components=[traffic_of(imports), *components_of(today, agrees)],
        categories=categories,
        unmet_safeguards=[*today.unmet.values()],
        baseline_runs=[str(run.folder.path) for run, _ in today.baseline],
        latest=_latest(today),
        drift_alarm=today.drift_alarm,
        changes=changes,
        next=next_step(today, changes, [c.name or "the suite" for c in _unvalidated(categories)]),
        design=Design.of(today.suite),
    )


def _latest(today: Today) -> Latest | None:
    run, card = today.latest, today.card
    if not (run and card):
        return None
    return Latest(str(run.folder.path), run.manifest.started, card.verdict or today.refusal(run))


def _categories(today: Today, agreement: Agreement | None) -> list[CategoryTrust]:
    members = defaultdict[str | None, list[str]](list, {n: [] for n in today.suite.categories})
    for case, info in today.cases.items():
        members[info.category].append(case)
    validated: set[str | None] = {*agreement.validated} if agreement else set()
    if agreement and not agreement.shortfalls and [*members] == [None]:
        validated = {None}

    def row(name: str | None, cases: list[str]) -> CategoryTrust:
        if not (measured := len(today.measured.intersection(cases))):
            return CategoryTrust(name, "untested", len(cases), 0)
        return CategoryTrust(
            name, "validated" if name in validated else "provisional", len(cases), measured
        )

    return [row(*each) for each in members.items()]


def _unvalidated(categories: Sequence[CategoryTrust]) -> list[CategoryTrust]:
    """Beside named categories, cases without one have no rates of their own to be held to."""
    counted = [c for c in categories if c.cases and (c.name or len(categories) == 1)]
    return [each for each in counted if each.trust != "validated"]


def _phase(categories: Sequence[CategoryTrust]) -> Phase:
    filled = [each for each in categories if each.cases]
    if not filled or any(each.trust == "untested" for each in filled):
        return "build"
    return "judge" if _unvalidated(categories) else "validated"
