"""Runs and results files, sorted into the versions of the agent that made them."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run, find_runs, rewritten, without_copies
from shiphold.gating.existing.sources import subject_of
from shiphold.importers.results import read_results
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder, folders_in
from shiphold.records.results import CaseInfo
from shiphold.scorecard.trust.standing import standings_of
from shiphold.suite.load import load_suite
from shiphold.trust.cases.redundancy import CheckRates, Redundancy, redundancy_of
from shiphold.trust.cases.versions import Firing, History, Version, firings


class _Part(Struct, frozen=True):
    """One variant of one source."""

    source: str
    variant: str
    build: Build | None
    """None where nothing records it, and the variant's name is all there is to go by."""
    cases: dict[str, CaseInfo]
    attempts: Sequence[Attempt]

    def is_repeat_of(self, other: "_Part") -> bool:
        if self.build and other.build:
            return not self.build.differences(other.build)
        return not (self.build or other.build) and self.variant == other.variant


def redundancy(sources: Sequence[Path], suite_file: Path | None = None) -> Redundancy | CheckRates:
    """Without a suite, that of the runs is taken if it is still there."""
    runs = find_runs([path for path in sources if _holds_runs(path)])
    runs.sort(key=lambda run: run.manifest.started)
    files = {path.resolve(): path for path in sources if not _holds_runs(path)}.values()
    suite = load_suite(suite_file) if suite_file else None
    runs = _of_one_suite(runs, suite.name if suite else None)
    if not suite and runs and runs[-1].manifest.has_agent:
        own = runs[-1].folder.suite_file(runs[-1].manifest)
        suite = load_suite(own) if own and own.is_file() else None
    parts = [part for run in runs for part in _of_run(run)]
    history = _history(parts + [part for file in files for part in _of_file(file)])
    if len(history.versions) == 1 and (checks := firings(history.versions)):
        return CheckRates(version=history.versions[0].name, checks=checks)
    return redundancy_of(history, suite)


def firings_in(runs: Sequence[Run], variant: str, grading: int | None) -> list[Firing]:
    parts = [part for run in runs for part in _of_run(run, variant, grading)]
    return firings(_history(parts).versions)


def _holds_runs(path: Path) -> bool:
    return bool(RunFolder.find(path) or folders_in(path)) or not path.exists()


def _of_one_suite(runs: list[Run], name: str | None) -> list[Run]:
    """A project's folder of runs may hold several suites, whose ids may clash."""
    names = sorted({run.manifest.suite for run in runs if run.manifest.has_agent})
    if len(names) < 2:
        return runs
    if name not in names:
        raise InputError(f"these runs are of {' and '.join(names)}. Choose one with --suite")
    return [run for run in runs if run.manifest.suite == name]


def _of_run(run: Run, only: str | None = None, grading: int | None = None) -> list[_Part]:
    manifest, known = run.manifest, run.manifest.conditions
    thresholds = _thresholds(run) if known.judges else {}
    return [
        _Part(
            str(run.folder.path),
            variant,
            Build.of(manifest, variant) if manifest.has_agent else None,
            known.cases,
            [_rejudged(attempt, thresholds) for attempt in run.rounds(variant, grading)],
        )
        for variant in sorted(known.variants, key=lambda name: name != known.baseline)
        if only in (None, variant)
    ]


def _thresholds(run: Run) -> dict[str, float]:
    """Those that today's calibrations chose for the run's judges."""
    it = subject_of(run.folder, run.manifest)
    standings = standings_of(it.judges, it.table, it.trust, it.policy.gate)
    lines = {name: each.earned.threshold for name, each in standings.items() if each.earned}
    return {name: line for name, line in lines.items() if line is not None}


def _rejudged(attempt: Attempt, thresholds: dict[str, float]) -> Attempt:
    if not (thresholds and attempt.judged and attempt.checks):
        return attempt
    checks = dict(attempt.checks)
    for name, said in attempt.judged.items():
        if name in thresholds and said.score is not None:
            checks[name] = "pass" if said.score >= thresholds[name] else "fail"
    verdicts = set(checks.values())
    passed = False if "fail" in verdicts else None if "error" in verdicts else True
    return replace(attempt, checks=checks, passed=passed)


def _of_file(path: Path) -> list[_Part]:
    results = read_results(path)
    variants: dict[str, list[Attempt]] = {}
    for attempt in results.attempts:
        variants.setdefault(attempt.variant, []).append(attempt)
    return [_Part(str(path), name, None, results.cases, own) for name, own in variants.items()]


def _history(parts: Sequence[_Part]) -> History:
    """A case is what its newest source says that it is."""
    parts = [part for part in parts if part.attempts]
    cases = {case: info for part in parts for case, info in part.cases.items()}
    groups: list[list[_Part]] = []
    for part in parts:
        if group := next((group for group in groups if part.is_repeat_of(group[0])), None):
            group.append(part)
        else:
            groups.append([part])
    versions = [_version(group, _name(group, groups), cases) for group in groups]
    stale = (case for part in parts for case in rewritten(part.cases, cases))
    return History(versions, cases, list(dict.fromkeys(stale)))


def _name(group: list[_Part], groups: list[list[_Part]]) -> str:
    first = group[0]
    is_shared = sum(other[0].variant == first.variant for other in groups) > 1
    return f"{first.variant} ({Path(first.source).name})" if is_shared else first.variant


def _version(parts: Sequence[_Part], name: str, cases: dict[str, CaseInfo]) -> Version:
    version = Version(name)
    version.sources = list(dict.fromkeys(part.source for part in parts))
    for part, attempts in zip(parts, without_copies([p.attempts for p in parts]), strict=True):
        stale = set(rewritten(part.cases, cases))
        for attempt in attempts:
            if attempt.case not in stale:
                version.add(attempt)
    return version
