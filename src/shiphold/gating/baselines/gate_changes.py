"""How today's gate is not that of the baseline's commit, in sentences for a person to sign off."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import asdict, replace

from shiphold import values
from shiphold.gating.baselines.policy_changes import changed, loosened_settings
from shiphold.records.evidence.calibration import calibration_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.runner.conditions import input_hash
from shiphold.runner.eval_files import hash_of, name_of
from shiphold.runner.identity import matching, source_files
from shiphold.runner.users.prompt import info_of
from shiphold.suite.load import read_suite_file
from shiphold.suite.loaded import Suite
from shiphold.suite.repo_files import check_hash
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.judge import Backend
from shiphold.suite.schema.suite_file import Case, Settings
from shiphold.wording import clip, count, some

_NAMED = 20


def gate_changes(then: Suite, now: Suite, check_files: Iterable[Path]) -> Iterator[str]:
    """`check_files` are those that the earlier checks were built from, in their checkout."""
    yield from loosened_settings(_as_written(then), _as_written(now))
    yield from _narrower_sources(then, now)
    yield from _cases(then, now)
    for check in _lacking(then.checks, now.checks):
        yield f"The suite's check {clip(check, 120)} was removed or changed."
    if (earlier := then.settings.judge) and earlier != now.settings.judge:
        yield _other_backend(earlier, now.settings.judge)
    playing = {*map(info_of, now.settings.simulators)}
    if gone := [each.name for each in then.settings.simulators if info_of(each) not in playing]:
        yield f"A simulator was removed or changed: {some(gone)}."
    names = sorted(name_of(file, then.folder) for file in check_files)
    if edited := [n for n in names if hash_of(then.folder / n) != hash_of(now.folder / n)]:
        yield f"The code, schema or judge of a check changed: {some(edited, _NAMED)}."
    calibrations = (
        calibration_ledger(TrustFolder.of(suite.files[0])).path for suite in (then, now)
    )
    if len(set(map(hash_of, calibrations))) > 1:
        yield "The judges' calibrations changed, and they set thresholds and the margin."
    for name, was in asdict(then.settings.hooks).items():
        if was != (today := getattr(now.settings.hooks, name)):
            yield changed(f"hooks.{name}", was, today)


def _other_backend(then: Backend, now: Backend | None) -> str:
    """Its address and headers may hold secrets, so they are not shown whole."""
    was, today = (b and " on ".join(filter(None, (b.model, b.label))) for b in (then, now))
    return changed("judge", was, today)


def _as_written(suite: Suite) -> Settings:
    """Loading copies the agent into the matrix, and a change to the agent is none to the gate."""
    matrix = suite.settings.matrix and read_suite_file(suite.files[0]).matrix
    return replace(suite.settings, matrix=matrix)


def _narrower_sources(then: Suite, now: Suite) -> Iterator[str]:
    was, today = then.settings.sources, now.settings.sources
    if not today or set(was or ["the whole repository"]) <= set(today):
        return
    watched = {file for pattern in was for file in matching(pattern, now.folder)}
    if not was:
        yield f"Only `sources` now count as the agent, and not the whole repository: {some(today)}."
    elif lost := sorted(name_of(file, now.folder) for file in watched - source_files(now)):
        yield f"`sources` no longer covers {some(lost)}."


def _cases(then: Suite, now: Suite) -> Iterator[str]:
    today = {case.id: case for case in now.cases}
    kept = [(case, today[case.id]) for case in then.cases if case.id in today]
    groups = {
        "Removed {}": [case for case in then.cases if case.id not in today],
        "Rewrote the input of {}": [a for a, b in kept if input_hash(a) != input_hash(b)],
        "Changed the check command or hidden tests of {}": [
            a for a, b in kept if _tested(a) != _tested(b)
        ],
        "Changed the expected outcome of {}": [a for a, b in kept if _expects_otherwise(a, b)],
        "Removed or changed checks of {}": [
            a for a, b in kept if _lacking(a.checks, (*b.checks, *now.checks))
        ],
        "Changed the category or tags of {}": [a for a, b in kept if _left_a_group(a, b)],
    }
    for what, cases in groups.items():
        if ids := [str(case.id) for case in cases]:
            yield f"{what.format(count(len(ids), 'case'))}: {some(ids, _NAMED)}."


def _tested(case: Case) -> str | None:
    return check_hash(case.repo) if case.repo else None


def _expects_otherwise(then: Case, now: Case) -> bool:
    was, now_is = (values.fingerprint((case.reference, case.wordings)) for case in (then, now))
    if was != now_is:
        return True
    if then.expect is UNSET or now.expect is UNSET:
        return then.expect is not UNSET
    return values.fingerprint(then.expect) != values.fingerprint(now.expect)


def _left_a_group(then: Case, now: Case) -> bool:
    """Budgets go by category, and a job may run only some tags."""
    return then.category not in (None, now.category) or not set(then.tags) <= set(now.tags)


def _lacking(then: Iterable[Check], now: Iterable[Check]) -> list[str]:
    earlier = {values.fingerprint(check): check for check in then}
    today = set(map(values.fingerprint, now)) if earlier else set()
    return [values.show(check) for key, check in earlier.items() if key not in today]
