"""Makes a drift check, and adds it to the log once."""

from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.errors import InputError
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run
from shiphold.gating.loop import Watcher
from shiphold.records.audit_entry import DriftCheck, Entry, Objection
from shiphold.records.folder import RunFolder
from shiphold.records.results import CaseInfo
from shiphold.release.drift.reading import Reading, left_out
from shiphold.release.drift.released import Released
from shiphold.release.drift.report import Drift, report
from shiphold.release.drift.series import Series
from shiphold.runner.conditions import case_info
from shiphold.sandbox.workspace import Workspace
from shiphold.stats.drift import CHECK_TRIALS, rounds_for
from shiphold.suite.loaded import Suite
from shiphold.wording import count


def check(
    suite_file: Path,
    *,
    run: Path | None = None,
    repeats: int | None = None,
    watcher: Watcher | None = None,
) -> Drift:
    """Rerun the frozen cases, or take `run` for that, and weigh the result."""
    released = Released(suite_file)
    series = Series.of(released.log, suite_file)
    made = Run.at(RunFolder.require(run)) if run else None
    cases = made.manifest.conditions.cases if made else _cases_of(released.suite)
    detail, kept = _plan(released, series, cases)
    if not detail.gaps and not made:
        rounds = repeats or rounds_for(CHECK_TRIALS, len(kept))
        chosen = kept if len(kept) < len(cases) else None
        simulator = series.pin.simulator.name if series.pin.simulator else None
        made = released.play(watcher, simulator, drift="check", repeats=rounds, case=chosen)
    version = None
    if made and not detail.gaps:
        reading = Reading(made, released.variant_in(made), kept)
        detail, version = _measured(detail, reading, series), released.id_of(reading.build.agent)
        detail = replace(detail, run=released.place_of(made))
    _add(released, version, detail)
    drift = report(suite_file, detail.trials)
    released.annotate(drift.status)
    return drift


def _cases_of(suite: Suite) -> dict[str, CaseInfo]:
    with Workspace(suite.folder) as workspace:
        grader = Grader(suite, workspace, "cached")
    return {str(case.id): case_info(case, grader) for case in suite.cases}


def _plan(
    released: Released, series: Series, cases: Mapping[str, CaseInfo]
) -> tuple[DriftCheck, list[str]]:
    """A check that is yet to be measured, and the cases that it can compare."""
    frozen = series.pin.cases
    changed = left_out(frozen, cases)
    gone = {case for ids in changed.values() for case in ids}
    kept = [case for case in frozen if case not in gone]
    message = f"{len(kept):,} of the {count(len(frozen), 'frozen case')} can still be compared"
    gap = Objection("unmeasured", "cases_changed", message, series.repin_command)
    detail = DriftCheck(
        name=released.name,
        trials=uuid4().hex,
        reference=series.entry.id,
        left_out=changed,
        gaps=(gap,) if 2 * len(kept) < len(frozen) else (),
    )
    return detail, kept


def _measured(detail: DriftCheck, reading: Reading, series: Series) -> DriftCheck:
    pin, manifest = series.pin, reading.run.manifest
    if reading.trials == pin.trials or manifest.started < pin.started:
        message = "a check needs a run that was made after the reference. Leave out --run"
        raise InputError(message, reading.run.folder.path)
    changes = Build(pin.agent, pin.timeout, pin.hooks, pin.simulator).differences(reading.build)
    detail = replace(detail, trials=reading.trials, models=reading.models)
    detail = replace(detail, changes=tuple(changes.values()))
    if gaps := reading.gaps(manifest.repeats.max, excused="too_few_finished"):
        return replace(detail, gaps=tuple(gaps))
    wins = tuple(map(reading.wins.get, pin.cases))
    return replace(detail, rounds=reading.rounds, wins=wins, unfinished=reading.unfinished)


def _add(released: Released, version: str | None, detail: DriftCheck) -> None:
    log = released.log
    with log.locked():
        series = Series.of(log, released.suite.path)
        if series.entry.id != detail.reference:
            raise InputError("another reference was pinned meanwhile. Check again", log.path)
        if series.takes(detail):
            entry = Entry.of(released.suite.name, version, detail)
            alarm = series.add(entry, detail).alarm
            log.append(replace(entry, detail=replace(detail, alarm=alarm)))
