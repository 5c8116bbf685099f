"""Opens results that exist: a run, the runs of one build, a results file or other tools' logs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shiphold.errors import InputError
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import (
    Run,
    find_runs,
    pooled_attempts,
    require_one_build,
)
from shiphold.gating.existing.replays import note_replays, refuse_replays
from shiphold.importers.results import read_results
from shiphold.records.evidence.trust import Trust
from shiphold.records.folder import RunFolder, folders_in
from shiphold.records.manifest import Exposure, JudgeInfo, Manifest, Policy
from shiphold.records.marks import Mark
from shiphold.records.table import Table
from shiphold.scorecard.subject import FINISHED, Origin, Subject


@dataclass(frozen=True)
class Source:
    subject: Subject
    runs: Sequence[Run] = ()
    file: Path | None = None

    def build(self, variant: str) -> Build | None:
        """None for a results file, which records no conditions."""
        having = (run.manifest for run in self.runs if variant in run.manifest.conditions.variants)
        return next((Build.of(manifest, variant) for manifest in having), None)

    def overlaps(self, other: "Source") -> bool:
        if self.file and other.file:
            return self.file.samefile(other.file)
        return any(a.manifest == b.manifest for a in self.runs for b in other.runs)


def open_source(
    paths: Sequence[Path],
    policy: Policy | None = None,
    grading: int | None = None,
    passing: Sequence[str] = (),
) -> Source:
    """The results under this policy, or else under their own."""
    if not paths:
        raise InputError("name a run or a results file")
    if len(paths) == 1 and not RunFolder.find(paths[0]):
        if paths[0].exists() and not folders_in(paths[0]):
            return Source(_of_file(paths[0], policy or Policy(), passing), file=paths[0])
        if not paths[0].is_dir() and "," not in str(paths[0]):
            raise InputError("this is neither a run nor a results file", paths[0])
    if passing:
        raise InputError("--score is for other tools' logs. To grade a run anew, use regrade")
    runs = find_runs(paths)
    if len(runs) == 1:
        return Source(_of_run(runs[0], policy, grading), runs)
    if grading is not None:
        raise InputError("--grading is for one run, and these are several")
    return Source(_of_parts(runs, policy), runs)


def subject_of(folder: RunFolder, manifest: Manifest, table: Table | None = None) -> Subject:
    """A run, with the evidence on trust that its suite has today."""
    table = table or folder.table(manifest)
    note_replays(manifest, table)
    return Subject.of_run(manifest, table, str(folder.path), trust_of(folder, manifest))


def trust_of(folder: RunFolder, manifest: Manifest) -> Trust:
    return Trust.of(suite) if (suite := folder.suite_file(manifest)) else Trust()


def judges_of(parts: Iterable[Subject]) -> dict[str, JudgeInfo]:
    judges: dict[str, JudgeInfo] = {}
    for name, info in (item for part in parts for item in part.judges.items()):
        if judges.setdefault(name, info).fingerprint != info.fingerprint:
            message = f"{name} is not the same judge in these runs. Run shiphold regrade on each"
            raise InputError(message)
    return judges


def with_caveats(whole: Subject, parts: Sequence[Subject]) -> Subject:
    """What casts doubt on any part casts it on the whole. A gate may end at a cap."""
    stops = (part.stop for part in parts if not (part.gated and part.stop.planned))
    return replace(
        whole,
        single_trial=all(part.single_trial for part in parts),
        stop=next((stop for stop in stops if stop.code != "finished"), FINISHED),
        manifests=tuple(run for part in parts for run in part.manifests)
        if all(part.manifests for part in parts)
        else (),
        judges=judges_of(parts),
        trust=next((part.trust for part in reversed(parts) if part.trust.suite_file), Trust()),
        gate_changes=_merged(part.gate_changes for part in parts),
        exposure=Exposure(
            isolated=all(part.exposure.isolated for part in parts),
            changed=_merged(part.exposure.changed for part in parts),
            quoted=_merged(part.exposure.quoted for part in parts),
        ),
    )


def _merged(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))


def require_trials(runs: Iterable[Run]) -> None:
    """Such a gate ships with no trials, and must not lend that verdict to other results."""
    for run in runs:
        if run.manifest.stop and run.manifest.stop.code == "unchanged":
            message = "this gate found the agent unchanged and made no trials. Leave it out"
            raise InputError(message, run.folder.path)


def _of_file(path: Path, policy: Policy, passing: Sequence[str]) -> Subject:
    results = read_results(path, policy.named_metrics, passing)
    table = results.table(policy.named_metrics)
    for variant, column in table.variants.items():
        if len(redone := column.retried.at(column.retried["mark"] != Mark.UNMEASURED)):
            where = f"{variant}, case {table.cases[redone['case'][0]]}, trial {redone['trial'][0]}"
            raise InputError(
                f"{where} has a further attempt after one that gave a result, which would hide "
                "that result. Number repeats with `trial`; `attempt` is for retries",
                path,
            )
    origins = {variant: [Origin(str(path), variant, tuple(passing))] for variant in table.variants}
    return Subject(name=path.stem, table=table, cases=results.cases, policy=policy, origins=origins)


def _of_run(run: Run, policy: Policy | None, grading: int | None) -> Subject:
    folder, manifest = run.folder, run.manifest
    grading = manifest.grading if grading is None else grading
    if not 0 <= grading <= manifest.grading:
        raise InputError(f"this run has the gradings 0 to {manifest.grading}", folder.path)
    subject = subject_of(folder, manifest, folder.table(manifest, grading, policy))
    return replace(subject, grading=grading, policy=policy or subject.policy)


def _of_parts(runs: Sequence[Run], policy: Policy | None) -> Subject:
    require_trials(runs)
    require_one_build(runs)
    policy = policy or _shared_policy(runs)
    parts = [subject_of(run.folder, run.manifest, Table()) for run in runs]
    cases = {case: info for part in parts for case, info in part.cases.items()}
    names = dict.fromkeys(name for run in runs for name in run.manifest.conditions.variants)
    table = Table(names, cases, named=policy.named_metrics, judges=judges_of(parts))
    for name in names:
        table.extend(pooled_attempts(runs, name))
    baseline = next((part.baseline for part in parts if part.baseline), None)
    whole = Subject(
        name=parts[0].name,
        table=table,
        cases=cases,
        policy=policy,
        baseline=baseline,
        candidates=tuple(name for name in names if baseline and name != baseline),
        run_policy=parts[0].run_policy,
        origins={name: [o for part in parts for o in part.origins.get(name, ())] for name in names},
        builds={name: info for part in parts for name, info in part.builds.items()},
    )
    refuse_replays(whole.builds, "pooled with other runs")
    return with_caveats(whole, parts)


def _shared_policy(runs: Sequence[Run]) -> Policy:
    policy = runs[0].manifest.conditions.policy
    if any(run.manifest.conditions.policy != policy for run in runs):
        raise InputError("these runs were made under different policies. Choose one with --suite")
    return policy
