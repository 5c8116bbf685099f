"""Reports and verdicts on results that exist."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiphold.errors import InputError
from shiphold.importers.results import read_results
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Policy
from shiphold.records.results import CaseInfo
from shiphold.records.table import Table
from shiphold.scorecard.subject import FINISHED, Subject
from shiphold.suite.load import read_suite_file
from shiphold.wording import some, suggest

_BASELINE_NAMES = ("baseline", "base", "control", "current", "production", "main", "before", "old")


def open_source(source: Path, grading: int | None = None) -> Subject:
    """A run, by its folder or its id, or a results file."""
    if folder := RunFolder.find(source):
        manifest = folder.manifest()
        grading = manifest.grading if grading is None else grading
        if not 0 <= grading <= manifest.grading:
            raise InputError(f"this run has the gradings 0 to {manifest.grading}", folder.path)
        subject = Subject.of_run(manifest, folder.table(manifest, grading), str(folder.path))
        return replace(subject, grading=grading)
    if not source.is_file():
        raise InputError("this is neither a run nor a results file", source)
    results, table = read_results(source), Table()
    table.extend(results.attempts)
    return Subject(name=source.stem, table=table, cases=results.cases, policy=Policy())


def comparison_of(
    sources: Sequence[Path],
    *,
    baseline: str | None,
    candidates: Sequence[str],
    suite: Path | None,
    single_trial: bool,
) -> Subject:
    written = read_suite_file(suite) if suite else None
    subjects = [open_source(source) for source in sources]
    if len(subjects) == 1:
        named = written and (written.baseline or next((v.name for v in written.variants), None))
        usual = named if named in subjects[0].table.variants else None
        subject = _within(subjects[0], baseline or usual, candidates)
    else:
        subject = _across(sources, subjects, baseline, candidates)
    if written is not None:
        subject = replace(subject, policy=Policy.of(written))
    accepted = (
        single_trial or subject.single_trial or (written is not None and written.repeats == 1)
    )
    return replace(subject, single_trial=accepted)


def _within(source: Subject, baseline: str | None, candidates: Sequence[str]) -> Subject:
    names = list(source.table.variants)
    _require(source, [*filter(None, [baseline]), *candidates])
    others = [name for name in names if name not in candidates] or names
    by_name = (name for word in _BASELINE_NAMES for name in others if name.lower() == word)
    baseline = baseline or (
        source.baseline if source.baseline in others else next(by_name, others[0])
    )
    chosen = tuple(name for name in dict.fromkeys(candidates or names) if name != baseline)
    if not chosen:
        message = f"there is nothing to compare {baseline} with. Give another variant or source"
        raise InputError(message)
    return replace(source, baseline=baseline, candidates=chosen)


def _across(
    paths: Sequence[Path],
    sources: Sequence[Subject],
    baseline: str | None,
    candidates: Sequence[str],
) -> Subject:
    """The baseline from the first source against the candidates from the second."""
    first, second = sources
    baseline = baseline or _only_variant(first, "--baseline", candidates)
    candidates = list(dict.fromkeys(candidates)) or [
        _only_variant(second, "--candidate", [baseline])
    ]
    _require(first, [baseline])
    _require(second, candidates)
    if baseline in candidates and Path(first.run or paths[0]).samefile(second.run or paths[1]):
        raise InputError("both sides are the same results, which cannot differ")
    rewritten = [c for c in first.cases if _differ(first.cases[c], second.cases.get(c))]
    if rewritten and len(rewritten) == len(first.cases.keys() & second.cases.keys()):
        raise InputError(
            f"the input or checks of every case differ between the runs ({some(rewritten)}). "
            "For changed checks, run shiphold regrade on both"
        )
    label = f"{baseline} (baseline)" if baseline in candidates else baseline
    sides = {label: (first, baseline), **{name: (second, name) for name in candidates}}
    return Subject(
        name=second.name,
        table=_joined(sides, set(rewritten)),
        cases=first.cases | second.cases,
        policy=second.policy,
        baseline=label,
        candidates=tuple(candidates),
        single_trial=first.single_trial and second.single_trial,
        stop=next(
            (
                s.stop
                for s in sources
                if s.stop.code != "finished" and not (s.gated and s.stop.planned)
            ),
            FINISHED,
        ),
        rewritten=tuple(rewritten),
    )


def _joined(sides: dict[str, tuple[Subject, str]], left_out: set[str]) -> Table:
    ids = (case for source, _ in sides.values() for case in source.ids if case not in left_out)
    position = {case: index for index, case in enumerate(dict.fromkeys(ids))}
    table = Table(sides, position)
    for label, (source, variant) in sides.items():
        cases = np.array([position.get(case, -1) for case in source.ids])
        table.variants[label].adopt(source.table.variants[variant], cases)
    return table


def _differ(a: CaseInfo, b: CaseInfo | None) -> bool:
    return bool(b and a.input and b.input and (a.input, a.checks) != (b.input, b.checks))


def _only_variant(source: Subject, option: str, other_side: Sequence[str]) -> str:
    names = list(source.table.variants)
    if len(names) == 1:
        return names[0]
    if len(other_side) == 1 and other_side[0] in names:
        return other_side[0]
    raise InputError(f"{source.name} has the variants {some(names, 30)}. Choose with {option}")


def _require(source: Subject, names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in source.table.variants]:
        hint = suggest(unknown[0], source.table.variants)
        raise InputError(f"{source.name} has no variant `{unknown[0]}`. {hint}")
