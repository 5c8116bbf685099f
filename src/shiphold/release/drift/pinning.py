"""Pins the reference of the drift checks."""

from pathlib import Path
from uuid import uuid4

from shiphold.errors import InputError, ShipholdError
from shiphold.gating.existing.parts import Run
from shiphold.gating.loop import Watcher
from shiphold.records.audit_entry import DriftPin, Entry, FrozenCase
from shiphold.records.folder import RunFolder
from shiphold.records.privacy.secrets import Secrets
from shiphold.release.drift.reading import Reading
from shiphold.release.drift.released import Released
from shiphold.release.drift.report import Drift, report
from shiphold.stats.drift import reference_rounds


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
    made = made or released.play(watcher, drift="pin", repeats=rounds)
    reading = Reading(made, released.variant_in(made), [*made.manifest.conditions.cases])
    _require_fit(reading, rounds)
    reason = Secrets(released.suite.secret_names()).scrub_text(reason)
    detail, version = _pin_of(reading, released, reason), released.id_of(reading.build.agent)
    released.log.publish()
    released.log.append(Entry.of(released.suite.name, version, detail, uuid4().hex))
    return report(suite_file)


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
