"""Pins a reference, and makes the checks against it."""

from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.errors import InputError, ShipholdError
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run
from shiphold.gating.loop import Watcher
from shiphold.records.audit_entry import DriftCheck, DriftPin, Entry, FrozenCase, Objection
from shiphold.records.folder import RunFolder
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.results import CaseInfo
from shiphold.release.drift.report import Drift, report
from shiphold.release.drift.runs import Reading, Released
from shiphold.release.drift.series import Series, pin_command
from shiphold.runner.conditions import case_info
from shiphold.sandbox.workspace import Workspace
from shiphold.stats.drift import CHECK_TRIALS, reference_rounds, rounds_for
from shiphold.suite.loaded import Suite
from shiphold.wording import count


class NotPinned(ShipholdError):
    """The run is no fit reference."""

    exit_status = 4


def pin(
    suite_file: Path,
    reason: str,
    *,
    run: Path | None = None,
    repeats: int | None = None,
    watcher: Watcher | None = None,
) -> Drift:
    """Make a reference, or take `run` for one. The evidence, and any alarm, start anew."""
    if not reason.strip():
        raise InputError('say why the reference moves, as in --pin "released 2.1"')
    if repeats == 1:
        raise InputError("a reference needs --repeats 2 or more, to show its own noise")
    released = Released(suite_file)
    made = Run.at(RunFolder.require(run)) if run else None
    cases = made.manifest.conditions.cases if made else released.suite.cases
    rounds = repeats or reference_rounds(len(cases))
    made = made or released.play(watcher, purpose="drift pin", repeats=rounds)
    reading = Reading(made, released.variant_in(made), [*made.manifest.conditions.cases])
    _require_fit(reading, rounds)
    reason = Secrets(released.suite.secret_sources()).scrub_text(reason)
    detail, version = _pin_of(reading, released, reason), released.id_of(reading.build.agent)
    released.log.publish()
    released.log.append(Entry.of(released.suite.name, version, detail, uuid4().hex))
    return report(Series.of(suite_file))


def _require_fit(reading: Reading, rounds: int) -> None:
    if gaps := reading.gaps(rounds):
        step = f"Next: {gaps[0].next}\nA run that is completed later can be pinned with --run"
        raise NotPinned(f"nothing was pinned: {gaps[0].message}.\n{step}")
    if not any(reading.wins.values()):
        raise NotPinned("nothing was pinned: no trial succeeded, so nothing could decline")


def _pin_of(reading: Reading, released: Released, reason: str) -> DriftPin:
    manifest, build = reading.run.manifest, reading.build
    return DriftPin(
        name=released.name,
        run=released.place_of(reading.run),
        trials=reading.trials,
        rounds=reading.rounds,
        models=reading.models,
        reason=reason,
        started=manifest.started,
        agent=build.agent,
        timeout=build.timeout,
        hooks=build.hooks,
        simulator=build.simulator,
        cases={
            case: FrozenCase(info.input, info.checks, reading.wins[case])
            for case, info in manifest.conditions.cases.items()
        },
    )


def check(
    suite_file: Path,
    *,
    run: Path | None = None,
    repeats: int | None = None,
    watcher: Watcher | None = None,
) -> Drift:
    """Rerun the frozen cases, or take `run` for that, and weigh the result."""
    released = Released(suite_file)
    series = Series.of(suite_file)
    made = Run.at(RunFolder.require(run)) if run else None
    cases = made.manifest.conditions.cases if made else _cases_of(released.suite)
    detail, kept = _plan(released, series, cases)
    if not detail.gaps and not made:
        rounds = repeats or rounds_for(CHECK_TRIALS, len(kept))
        chosen = kept if len(kept) < len(cases) else None
        simulator = series.pin.simulator.name if series.pin.simulator else None
        made = released.play(watcher, simulator, purpose="drift check", repeats=rounds, case=chosen)
    version = None
    if made and not detail.gaps:
        reading = Reading(made, released.variant_in(made), kept)
        detail, version = _measured(detail, reading, series), released.id_of(reading.build.agent)
        detail = replace(detail, run=released.place_of(made))
    drift = report(_add(released, version, detail), detail.trials)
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
    changed = _left_out(frozen, cases)
    gone = {case for ids in changed.values() for case in ids}
    kept = [case for case in frozen if case not in gone]
    message = f"{len(kept):,} of the {count(len(frozen), 'frozen case')} can still be compared"
    gap = Objection("unmeasured", "cases_changed", message, pin_command(series.suite_file))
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


def _add(released: Released, version: str | None, detail: DriftCheck) -> Series:
    """The series is read again, since a check takes long and others may have added to it."""
    log = released.log
    with log.locked():
        series = Series.of(released.suite.path)
        if series.entry.id != detail.reference:
            raise InputError("another reference was pinned meanwhile. Check again", log.path)
        if series.takes(detail):
            entry = Entry.of(released.suite.name, version, detail)
            alarm = series.add(entry, detail).alarm
            log.append(replace(entry, detail=replace(detail, alarm=alarm)))
    return series


def _left_out(
    frozen: Mapping[str, FrozenCase], now: Mapping[str, CaseInfo]
) -> dict[str, list[str]]:
    """The cases that cannot be compared, by what became of them."""
    found: dict[str, list[str]] = {}
    for case in {**frozen, **now}:
        if fate := _fate(frozen.get(case), now.get(case)):
            found.setdefault(fate, []).append(case)
    return found


def _fate(then: FrozenCase | None, now: CaseInfo | None) -> str | None:
    if then is None or now is None:
        return "removed" if then else "added"
    if then.input != now.input:
        return "rewritten"
    return "regraded" if then.checks != now.checks else None
