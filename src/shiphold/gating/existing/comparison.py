"""Chooses the two sides of a comparison, and its policy, from results that exist."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiphold.errors import InputError
from shiphold.gating.existing.builds import declared_kinds, require_comparable
from shiphold.gating.existing.parts import rewritten
from shiphold.gating.existing.replays import refuse_replays
from shiphold.gating.existing.sources import (
    Source,
    judges_of,
    open_source,
    require_trials,
    with_caveats,
)
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import Policy
from shiphold.records.table import Table
from shiphold.scorecard.subject import Subject
from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.suite_file import BASELINE_NAMES, CANDIDATE_NAMES, SuiteFile
from shiphold.wording import some, suggest


def report_of(
    source: Sequence[Path], *, suite: Path | None, grading: int | None, passing: Sequence[str]
) -> Subject:
    policy = Policy.of(read_suite_file(suite)) if suite else None
    return _trusting(open_source(source, policy, grading, passing).subject, suite)


def _trusting(subject: Subject, suite: Path | None) -> Subject:
    """A suite that is named gives its evidence on trust, along with its policy."""
    return replace(subject, trust=Trust.of(suite)) if suite else subject


def comparison_of(
    first: Sequence[Path],
    second: Sequence[Path] | None,
    *,
    baseline: str | None,
    candidates: Sequence[str],
    variables: Sequence[str],
    suite: Path | None,
    single_trial: bool,
    passing: Sequence[str],
) -> Subject:
    """Within the first source, or the second source's candidates against the first's baseline."""
    declared = declared_kinds(variables)
    written = read_suite_file(suite) if suite else None
    policy = Policy.of(written) if written else None
    after = open_source(first if second is None else second, policy, passing=passing)
    if second is None:
        subject = _within(after, baseline or _baseline_in(written, after), candidates, declared)
    else:
        before = open_source(first, after.subject.policy, passing=passing)
        subject = _across(before, after, baseline, candidates, declared)
    refuse_replays(subject.builds, "compared")
    if single_trial or (written is not None and written.repeats == 1):
        subject = replace(subject, single_trial=True)
    return _trusting(subject, suite)


def _baseline_in(suite: SuiteFile | None, source: Source) -> str | None:
    """The suite's baseline, if the results have such a variant."""
    if suite is None:
        return None
    name = suite.baseline or next((variant.name for variant in suite.variants), None)
    return name if name in source.subject.table.variants else None


def _within(
    source: Source, baseline: str | None, candidates: Sequence[str], declared: set[str]
) -> Subject:
    subject = source.subject
    baseline, *rivals = [baseline] if baseline else _likely_baselines(subject, candidates)
    _require_variants(subject, [baseline, *candidates])
    wanted = dict.fromkeys(candidates or subject.table.variants)
    if not (chosen := tuple(name for name in wanted if name != baseline)):
        message = f"there is nothing to compare `{baseline}` with"
        raise InputError(
            f"{message}. Name a second run or file, or give the file a `variant` column"
        )
    if declared:  # the variants of one run differ on purpose, unless the caller says how
        _require_only(declared, source, baseline, source, chosen)
    return replace(subject, baseline=baseline, candidates=chosen, baseline_is_guess=bool(rivals))


def _likely_baselines(subject: Subject, candidates: Sequence[str]) -> list[str]:
    """One name where the run or the variants' names tell, and otherwise several, in order."""
    names = list(subject.table.variants)
    others = [name for name in names if name not in candidates] or names
    if subject.baseline in others:
        return [subject.baseline]
    by_name = [name for word in BASELINE_NAMES for name in others if name.lower() == word]
    return by_name[:1] or [name for name in others if name.lower() not in CANDIDATE_NAMES] or others


def _across(
    before: Source,
    after: Source,
    baseline: str | None,
    candidates: Sequence[str],
    declared: set[str],
) -> Subject:
    require_trials([*before.runs, *after.runs])
    baseline = baseline or _only_variant(before.subject, "--baseline", candidates)
    candidates = candidates or [_only_variant(after.subject, "--candidate", [baseline])]
    _require_variants(before.subject, [baseline])
    _require_variants(after.subject, candidates)
    if baseline in candidates and before.overlaps(after):
        raise InputError("both sides hold the same results, which cannot differ")
    _require_only(declared, before, baseline, after, candidates)
    return _paired(before.subject, baseline, after.subject, tuple(dict.fromkeys(candidates)))


def _require_only(
    declared: set[str], before: Source, baseline: str, after: Source, candidates: Sequence[str]
) -> None:
    for name in candidates:
        if (then := before.build(baseline)) and (now := after.build(name)):
            require_comparable(then, now, declared)
        elif declared:
            raise InputError("--variable needs runs, since a results file records no conditions")


def _paired(first: Subject, baseline: str, second: Subject, candidates: tuple[str, ...]) -> Subject:
    unpaired = _unpaired_cases(first, second)
    label = f"{baseline} (baseline)" if baseline in candidates else baseline
    sides = {label: (first, baseline), **{name: (second, name) for name in candidates}}
    whole = Subject(
        name=second.name,
        table=_joined(sides, set(unpaired), second.policy),
        cases=first.cases | second.cases,
        policy=second.policy,
        baseline=label,
        candidates=candidates,
        rewritten=tuple(unpaired),
        run_policy=second.run_policy,
        origins={label: source.origins[name] for label, (source, name) in sides.items()},
        builds={
            label: source.builds[name] for label, (source, name) in sides.items() if source.builds
        },
    )
    return with_caveats(whole, [first, second])


def _unpaired_cases(first: Subject, second: Subject) -> list[str]:
    cases = rewritten(first.cases, second.cases)
    if cases and len(cases) == len(first.cases.keys() & second.cases.keys()):
        raise InputError(
            f"the input or checks of every case differ between the runs ({some(cases)}). "
            + (
                "For changed checks, run shiphold regrade on both"
                if second.manifests
                else "Run both on the same cases, with the same ids and scorers"
            )
        )
    return cases


def _joined(sides: dict[str, tuple[Subject, str]], left_out: set[str], policy: Policy) -> Table:
    ids = (case for source, _ in sides.values() for case in source.ids if case not in left_out)
    position = {case: index for index, case in enumerate(dict.fromkeys(ids))}
    judges = judges_of(source for source, _ in sides.values())
    table = Table(sides, position, named=policy.named_metrics, judges=judges)
    for label, (source, variant) in sides.items():
        cases = np.array([position.get(case, -1) for case in source.ids])
        table.variants[label].adopt(source.table.variants[variant], cases)
    return table


def _only_variant(source: Subject, option: str, other_side: Sequence[str]) -> str:
    names = list(source.table.variants)
    if len(names) == 1:
        return names[0]
    if len(other_side) == 1 and other_side[0] in names:
        return other_side[0]
    raise InputError(f"{source.name} has the variants {some(names, 30)}. Choose with {option}")


def _require_variants(source: Subject, names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in source.table.variants]:
        hint = suggest(unknown[0], source.table.variants)
        raise InputError(f"{source.name} has no variant `{unknown[0]}`. {hint}")
