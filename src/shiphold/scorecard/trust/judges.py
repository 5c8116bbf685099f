"""The figures of the judges, and what their standing means for the verdict."""

import math
import shlex
from collections.abc import Iterator

import numpy as np

from shiphold.records.evidence.calibration import STALE
from shiphold.records.evidence.trust import Trust
from shiphold.records.marks import Mark
from shiphold.records.rows import Rows, judge_marks
from shiphold.records.table import Column
from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.trust.model import JudgeScore
from shiphold.scorecard.trust.standing import Standing
from shiphold.scorecard.views import Views
from shiphold.stats import rates
from shiphold.stats.correction import corrected_rate
from shiphold.stats.types import Estimate, Floats
from shiphold.wording import percent, some


def judge_scores(views: Views) -> dict[str, JudgeScore]:
    columns = (views.whole or views.headline).table.variants
    trials = {name: column.without_reruns(column.trials) for name, column in columns.items()}
    trust = views.headline.trust
    return {name: _judge_score(name, each, trials, trust) for name, each in views.standings.items()}


def _judge_score(
    name: str, standing: Standing, trials: dict[str, Rows], trust: Trust
) -> JudgeScore:
    info, meter = standing.info, standing.meter
    return JudgeScore(
        id=info.id,
        version=info.version,
        backend=info.backend,
        model=info.model,
        family=info.family,
        models_seen=sorted(meter.models),
        calibrated=not standing.shortfalls,
        counted=standing.counts,
        shortfalls=list(standing.shortfalls),
        calibration=standing.calibration,
        reliability=trust.reliability.get(info.fingerprint),
        pass_rates={variant: _pass_rate(rows, name) for variant, rows in trials.items()},
        errors=sum(int((judge_marks(rows, name) == Mark.ERRED).sum()) for rows in trials.values()),
        calls=meter.calls,
        cost_usd=meter.cost_usd,
    )


def _said(rows: Rows, name: str) -> Floats:
    marks = judge_marks(rows, name)
    return np.where(marks <= Mark.FAILED, marks == Mark.PASSED, np.nan)


def _pass_rate(rows: Rows, name: str) -> Estimate:
    graded = ~np.isnan(said := _said(rows, name))
    cases = rows["case"][graded]
    return rates.pass_rate(np.bincount(cases, said[graded]), np.bincount(cases))


def corrected_pass_rate(views: Views, column: Column) -> Estimate | None:
    """None unless judges count, and all that count are calibrated."""
    counted = {name: each.earned for name, each in views.standings.items() if each.counts}
    errors = [(each.tpr, each.tnr) for each in counted.values() if each]
    rows = views.headline.headline_rows(column.without_reruns(column.trials)) if errors else None
    if rows is None or len(errors) < len(counted):
        return None
    if not len(rows := rows.at(rows["mark"] <= Mark.FAILED)):
        return Estimate()
    certain = (rows["plain"] != Mark.FAILED).astype(float)
    return corrected_rate(rows["case"], certain, [_said(rows, name) for name in counted], errors)


def accuracy(views: Views) -> float | None:
    """The product of the counted judges' balanced accuracies. None if one is not calibrated."""
    counted = [each.earned for each in views.standings.values() if each.counts]
    means = [((each.tpr.value or 0) + (each.tnr.value or 0)) / 2 for each in counted if each]
    return math.prod(means) if means and len(means) == len(counted) else None


def calibrate_command(subject: Subject) -> str:
    """Calibrating takes labels, so making them comes first."""
    suite = str(subject.trust.suite_file or "SUITE")
    if subject.judges.keys() <= subject.trust.labelled_judges:
        return shlex.join(["shiphold", "judge", "calibrate", suite])
    return shlex.join(["shiphold", "review", suite, *filter(None, [subject.run]), "--judges"])


def judge_reasons(views: Views) -> Iterator[Reason]:
    subject = views.headline
    for name, standing in views.standings.items():
        if standing.shortfalls:
            yield from _uncalibrated(subject, name, standing)
    given, used = subject.policy.gate.max_pass_drop, subject.rules.max_pass_drop
    if subject.baseline and used < given:
        message = (
            f"the judges' errors may shrink a real drop to {percent(used / given)} of its size, so "
            f"the margin of {given * 100:g} points is applied as {used * 100:.1f}"
        )
        yield Reason("note", "margin_narrowed", message)


def _uncalibrated(subject: Subject, name: str, standing: Standing) -> Iterator[Reason]:
    """Losing a calibration holds, since it would widen the margin and drop the threshold."""
    why, step = "; ".join(standing.shortfalls), calibrate_command(subject)
    if len(models := sorted(standing.meter.models)) > 1:
        message = f"the model behind {name} changed between trials: {some(models)} answered"
        again = subject.run and f"shiphold regrade {shlex.quote(subject.run)}"
        yield Reason("unmeasured", "judge_changed", message, again or "regrade the runs")
    if subject.trust.is_lost and not standing.calibration:
        message = f"{subject.trust.suite_file} is gone, and with it any calibration of {name}"
        yield Reason("unmeasured", "suite_lost", message, "name the run's suite with --suite")
    elif STALE in standing.shortfalls:
        yield Reason("unmeasured", "calibration_stale", f"{name} is in doubt: {why}", step)
    elif standing.counts:
        yield Reason("note", "provisional", f"provisional: {name} counts, though {why}", step)
    else:
        yield Reason("note", "judge_left_out", f"{name} is out of the headline: {why}", step)
