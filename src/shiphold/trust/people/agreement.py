"""Measures how well today's suite agrees with people, and says which categories are validated."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.agreement import Agreement, agreement_record
from shiphold.records.evidence.labels import CauseKind
from shiphold.records.folder import RUNS
from shiphold.records.manifest import now
from shiphold.scorecard.trust.standing import counts_provisionally
from shiphold.suite.schema.agreement import Floors
from shiphold.trust.judges.names import command
from shiphold.trust.judges.status import statuses
from shiphold.trust.people import figures
from shiphold.trust.people.figures import Pair, Rates, Shortfall, Yield
from shiphold.trust.people.regrade import Compared, Comparison, compare
from shiphold.trust.people.review import Review
from shiphold.wording import count, some


class CategoryAgreement(Struct, frozen=True, kw_only=True):
    category: str
    validated: bool
    dev: Rates
    holdout: Rates
    shortfalls: list[Shortfall]
    """Its own. Those of the suite hold it back too."""


class Difference(Struct, frozen=True, kw_only=True):
    """A dev trial on which the suite is wrong."""

    trial: str
    case: str
    people_passed: bool | None
    suite_passed: bool | None
    cause: CauseKind | None


class Measured(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/agreement-report@1"
    suite: str
    validated: bool
    shortfalls: list[Shortfall]
    floors: Floors
    labelled: int
    """The trials behind the rates, dev and holdout."""
    dev: Rates
    holdout: Rates
    categories: list[CategoryAgreement]
    labellers: list[Pair]
    yields: list[Yield]
    differences: list[Difference]
    notes: list[str]
    next: str | None
    """The command that moves things on."""

    def exit_status(self) -> int:
        """As with `run`, low figures are a result. Only what could not be measured is a hold."""
        lacks_records = any(shortfall.code == figures.ABSENT for shortfall in self.shortfalls)
        return 4 if lacks_records or not self.labelled else 0


def measure(review: Review) -> Measured:
    """Regrade the labelled trials, and store the result for scorecards to read."""
    comparison, limits = compare(review), review.suite.settings.agreement
    trials = comparison.trials
    counted = [t for t in trials if t.opinion.is_drawn and t.opinion.passed is not None]
    dev, holdout = _split(counted)
    absent = [*figures.of_records(trials)]
    shortfalls = absent or [
        *figures.of_counts(figures.rates(counted), limits),
        *figures.of_rates(dev, limits),
        *figures.of_loose_ends(trials),
    ]
    step = _review_command(review) if shortfalls and not absent else None
    if left_out := _judges_left_out(review) if step else {}:
        shortfalls = figures.without_judges(shortfalls, [*left_out])
        step = next(iter(left_out.values()))
    measured = Measured(
        suite=review.suite.name,
        validated=not shortfalls,
        shortfalls=shortfalls,
        floors=limits,
        labelled=len(counted),
        dev=dev,
        holdout=holdout,
        categories=list(_categories(review, counted, is_suite_valid=not shortfalls)),
        labellers=figures.pairs(trials),
        yields=figures.yields(trials),
        differences=[_difference(trial) for trial in trials if trial.is_open_to_study],
        notes=[
            *_set_aside(comparison),
            *(() if absent or left_out else _overfitting(holdout, limits)),
        ],
        next=step,
    )
    if not absent:
        _store(review, comparison, measured)
    return measured


def _judges_left_out(review: Review) -> dict[str, str]:
    """For each, the next command toward its calibration."""
    suite, labelling = review.suite, f"{_review_command(review)} --judges"
    return {
        name: labelling if judge.needs_labels else command("calibrate", suite, name)
        for name, judge in statuses(suite).items()
        if judge.calibration is None or judge.calibration.shortfalls
        if not counts_provisionally(judge.calibration, suite.settings.gate)
    }


def _review_command(review: Review) -> str:
    runs = [run.folder.path for run in review.pool.runs]
    are_found = all(run.resolve().is_relative_to(RUNS.resolve()) for run in runs)
    return shlex.join(
        map(str, ["shiphold", "review", review.suite.path, *(() if are_found else runs)])
    )


def _split(trials: Sequence[Compared]) -> tuple[Rates, Rates]:
    dev = figures.rates([trial for trial in trials if not trial.is_holdout])
    return dev, figures.rates([trial for trial in trials if trial.is_holdout])


def _categories(
    review: Review, counted: Sequence[Compared], *, is_suite_valid: bool
) -> Iterator[CategoryAgreement]:
    members = defaultdict(list)
    for trial in counted:
        members[trial.case.category].append(trial)
    for name in review.categories:
        dev, holdout = _split(members[name])
        own = figures.of_category(dev, review.suite.settings.agreement)
        validated = is_suite_valid and not own
        yield CategoryAgreement(
            category=name, validated=validated, dev=dev, holdout=holdout, shortfalls=own
        )


def _difference(trial: Compared) -> Difference:
    cause = trial.opinion.cause
    return Difference(
        trial=trial.id,
        case=str(trial.case.id),
        people_passed=trial.opinion.passed,
        suite_passed=trial.suite_passed,
        cause=cause.kind if cause else None,
    )


def _set_aside(comparison: Comparison) -> Iterator[str]:
    opinions = [trial.opinion for trial in comparison.trials]
    if outdated := comparison.outdated:
        cases = some(sorted({opinion.first.case for opinion in outdated}))
        yield f"Left out: {count(len(outdated), 'trial')} of rewritten or removed cases ({cases})."
    if picked := sum(not opinion.is_drawn for opinion in opinions):
        yield f"Left out of the rates: {count(picked, 'trial')} whose choice may follow a verdict."
    if unjudged := sum(trial.is_unjudged for trial in comparison.trials):
        yield (
            f"Counted as wrong: {count(unjudged, 'trial')} with no verdict in the judges' cache "
            "here. `shiphold regrade RUN` asks the judges."
        )


def _overfitting(holdout: Rates, limits: Floors) -> Iterator[str]:
    for name, rate, floor in (
        ("catch rate", holdout.catch_rate, limits.min_catch_rate),
        ("clean pass rate", holdout.clean_pass_rate, limits.min_clean_pass_rate),
    ):
        if rate.high is not None and rate.high < floor:
            yield f"The holdout's {name} is clearly under its floor. Label a fresh batch."


def _store(review: Review, comparison: Comparison, measured: Measured) -> None:
    """A repeat leaves the file alone, even where the judges' cache has been lost since."""
    record = agreement_record(review.folder)
    found = Agreement(
        at=now(),
        checks=comparison.checks,
        inputs={case: review.inputs[case] for case in comparison.checks},
        judges=comparison.judges,
        floors=measured.floors,
        standard=review.suite.standard_hash,
        categories={case: review.cases[case].category for case in comparison.checks},
        labels=comparison.labels,
        labelled=measured.labelled,
        catch_rate=measured.dev.catch_rate,
        clean_pass_rate=measured.dev.clean_pass_rate,
        validated=tuple(row.category for row in measured.categories if row.validated),
        shortfalls=tuple(shortfall.message for shortfall in measured.shortfalls),
    )
    if (earlier := record.read()) is None:
        is_news = bool(comparison.trials)
    elif any(trial.is_unjudged for trial in comparison.trials):
        is_news = earlier.basis != found.basis or bool(earlier.shortfalls)
    else:
        is_news = replace(earlier, at=found.at) != found
    if is_news:
        record.write(found)
