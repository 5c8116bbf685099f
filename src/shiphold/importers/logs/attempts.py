"""Logs as attempts: their repeats numbered and graded, and all that casts doubt on them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from shiphold.errors import InputError
from shiphold.exchange import Outcome, Usage
from shiphold.importers.imported import Imported
from shiphold.importers.logs.log import Log, Trial, digest
from shiphold.importers.logs.rules import Passing, Rule, Verdicts, check_names, score_names
from shiphold.records.attempt import Attempt, CheckVerdict
from shiphold.records.caveat import Caveat
from shiphold.records.results import CaseInfo
from shiphold.wording import count, some, suggest

_VERDICTS: dict[bool | None, CheckVerdict] = {True: "pass", False: "fail", None: "error"}


def pooled(logs: Sequence[Log], scores: Sequence[str], rules: Sequence[Rule]) -> Imported:
    """With several tasks, a case is `task/id`, and its category is the task."""
    _require_one_log_each(logs)
    _require_known(rules, logs)
    attempts: list[Attempt] = []
    cases: dict[str, CaseInfo] = {}
    caveats: list[Caveat] = []
    has_tasks = len({log.task for log in logs}) > 1
    for log in logs:
        passing = Passing(log, rules)
        for trials in _repeats(log):
            verdicts, category = passing.verdicts(trials), log.task if has_tasks else None
            case = f"{category}/{trials[0].case}" if category else trials[0].case
            for info in _infos(trials, verdicts, category):
                _note_case(cases, case, info, log)
            attempts += (_attempt(t, case, n, verdicts[n]) for n, t in enumerate(trials))
        caveats += _caveats(log, [name for name in passing.unused if name not in scores])
    return Imported(attempts, cases, caveats)


def _require_one_log_each(logs: Sequence[Log]) -> None:
    """A log does not say which code it ran, so two of one name may be different agents."""
    seen: dict[tuple[str, str], Log] = {}
    for log in logs:
        if not log.trials:
            raise InputError("this log has no results", log.path)
        for variant in _variants(log):
            if (first := seen.setdefault((log.task, variant), log)) is not log:
                raise InputError(
                    f"this and {first.path.name} both ran `{variant}` on the same task, and may be "
                    "different versions of it. Give the two files to `compare`, or move one away",
                    log.path,
                )


def _require_known(rules: Sequence[Rule], logs: Sequence[Log]) -> None:
    known = sorted({name for log in logs for name in check_names(log) | score_names(log)})
    for rule in rules:
        if rule.name not in known:
            message = f"no trial has the score `{rule.name}`. {suggest(rule.name, known)}"
            raise InputError(message, logs[0].path)


def _variants(log: Log) -> list[str]:
    return list(dict.fromkeys(trial.variant for trial in log.trials))


def _repeats(log: Log) -> Iterator[list[Trial]]:
    """The trials of each variant and case. A cached reply may be a copy of any other."""
    groups = defaultdict(list)
    for trial in log.trials:
        groups[trial.variant, trial.case].append(trial)
    for trials in groups.values():
        trials.sort(key=lambda trial: trial.order)
        yield [trial for trial in trials if not trial.is_cached] or [_without_spend(trials[0])]


def _without_spend(trial: Trial) -> Trial:
    return replace(trial, latency_ms=None, usage=Usage())


def _infos(
    trials: list[Trial], verdicts: list[Verdicts], category: str | None
) -> Iterator[CaseInfo]:
    """Only a trial that was graded in full shows which checks its case has."""
    for trial, found in zip(trials, verdicts, strict=True):
        is_whole = trial.outcome is Outcome.OK and found and None not in found.values()
        checks = digest(trial.expected, sorted(found)) if is_whole else None
        yield CaseInfo(category, trial.input, checks)


def _note_case(cases: dict[str, CaseInfo], case: str, info: CaseInfo, log: Log) -> None:
    known = cases.setdefault(case, info)
    if known.differs_from(info):
        raise InputError(
            f"the trials of the case `{case}` differ in their input or checks, so they do not "
            "pair. Run every variant on the same cases, each with an id of its own",
            log.path,
        )
    if info.checks:
        cases[case] = info


def _attempt(trial: Trial, case: str, number: int, verdicts: Verdicts) -> Attempt:
    passed, outcome = _passed(verdicts), trial.outcome
    if outcome is Outcome.OK and trial.limit and not passed:
        outcome = trial.limit
    is_ok = outcome is Outcome.OK
    others = {name: check for name, check in trial.checks.items() if check is not None}
    checks = {name: _VERDICTS[verdict] for name, verdict in (others | verdicts).items()}
    scores = {name: score for name, score in trial.scores.items() if score is not None}
    return Attempt(
        variant=trial.variant,
        case=case,
        trial=number,
        attempt=1,
        outcome=outcome,
        passed=passed if is_ok else None,
        checks=checks if is_ok else None,
        scores=scores if is_ok else None,
        latency_ms=trial.latency_ms,
        tool_calls=trial.tool_calls,
        **asdict(trial.usage),
    )


def _passed(verdicts: Verdicts) -> bool | None:
    if False in verdicts.values():
        return False
    return None if not verdicts or None in verdicts.values() else True


def _caveats(log: Log, unused: Sequence[str]) -> Iterator[Caveat]:
    cached = Counter(trial.variant for trial in log.trials if trial.is_cached)
    # A score that is only ever 0 or 1 is likely a check, of which we do not know the good side.
    is_check = any(all(t.scores.get(name) in (0, 1, None) for t in log.trials) for name in unused)
    for variant in _variants(log):
        if gaps := " and ".join(_gaps(log)):
            message = f"{log.path.name} {gaps}"
            yield Caveat(variant, "log_incomplete", message, log.remedy, holds=True)
        if cached[variant]:
            message = (
                f"{count(cached[variant], 'trial')} of {variant} came from a cache, so an "
                "earlier version may have answered. At most one counts for each case"
            )
            yield Caveat(variant, "cached_replies", message, "run with the cache off", holds=True)
        if unused:
            message = f"these scores of {variant} do not decide what passes: {some(unused)}"
            step = "name all that should with --score"
            yield Caveat(variant, "scores_unused", message, step, holds=is_check)


def _gaps(log: Log) -> Iterator[str]:
    if log.ending:
        yield log.ending
    if len(log.trials) < (log.planned or 0):
        yield f"holds {len(log.trials):,} of its {log.planned:,} trials"
