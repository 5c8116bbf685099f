"""What `shiphold shadow grade` does."""

from collections.abc import Iterator, Sequence
from functools import partial
from heapq import nsmallest
from pathlib import Path

from msgspec import Struct

from shiphold.client.otlp import Collector
from shiphold.online.judges import Judging
from shiphold.online.shadow.bad_steps import Saver, bad_steps, save_case
from shiphold.online.shadow.encryption import Keys
from shiphold.online.shadow.export import Exported, export, points_of
from shiphold.online.shadow.findings import Findings, findings_of
from shiphold.online.shadow.judge_scores import Grades
from shiphold.online.shadow.pairs import read_pairs
from shiphold.online.shadow.steps import read_steps
from shiphold.online.traffic import USUAL_SUITE, lot, suite_at
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import Entry, Event
from shiphold.suite.load import load_as_written
from shiphold.trust.judges.asking import spend_of
from shiphold.wording import count


class Saving(Struct, frozen=True):
    save: Saver
    most: int


class ShadowGrade(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/shadow-grade-result@1"
    experiments: dict[str, Findings]
    judge_calls: int
    judge_cost_usd: float | None
    bad_steps: int
    saved_cases: list[str] | None
    exported: Exported | None

    def exit_status(self) -> int:
        if any(each.change == "worse" for each in self.experiments.values()):
            return 3
        if not self.experiments or any(each.unmeasured for each in self.experiments.values()):
            return 4
        return 1 if self.exported and self.exported.error else 0


def grade(
    paths: Sequence[Path],
    suite_file: Path | None = None,
    *,
    key_files: Sequence[Path] = (),
    judging: Judging,
    saving: Saving | None = None,
    collector: Collector | None = None,
) -> ShadowGrade:
    suite = (
        load_as_written(suite_file or USUAL_SUITE, may_be_empty=True)
        if saving
        else suite_at(suite_file)
    )
    grades, read = Grades(suite, judging), partial(read_pairs, paths, Keys(key_files))
    experiments = read_steps(read())
    grades.complete(experiments, read)
    work = [(name, each, grades.of(name)) for name, each in experiments.items()]
    findings = {name: findings_of(each, graded) for name, each, graded in work}
    AuditLog(suite.path).append(*(Entry.of(suite.name, None, _event(*f)) for f in findings.items()))
    bad = [step for _, each, graded in work for step in bad_steps(each, graded)]
    saved = None
    if saving:
        drawn = nsmallest(saving.most, bad, lambda step: lot(suite, step.session, step.id))
        pairs = read({step.place for step in drawn})
        saved = [id for pair in pairs if (id := save_case(suite.path, pair, saving.save))]
    points = (point for each in work for point in points_of(*each))
    spend = spend_of(grades.judgements)
    return ShadowGrade(
        experiments=findings,
        judge_calls=spend.calls,
        judge_cost_usd=spend.spent_usd,
        bad_steps=len(bad),
        saved_cases=saved,
        exported=export(points, collector) if collector else None,
    )


def _event(experiment: str, findings: Findings) -> Event:
    change = findings.change or "unmeasured"
    size = f"{count(findings.pairs, 'pair')} of {count(findings.sessions, 'session')}"
    judges = {name: judged.info.fingerprint for name, judged in findings.judges.items()}
    return Event(
        what="shadow.grade",
        reason=f"{experiment} is {change}, on {size}",
        facts={**judges, "experiment": experiment, "change": change},
        figures=dict(_figures(findings)),
    )


def _figures(findings: Findings) -> Iterator[tuple[str, float | None]]:
    yield from (("pairs", findings.pairs), ("sessions", findings.sessions))
    scores = {name: judged.score for name, judged in findings.judges.items()}
    for name, each in (scores | findings.measures).items():
        yield f"{name}.baseline", each.baseline.value
        yield f"{name}.candidate", each.candidate.value
        yield f"{name}.difference", each.difference.value
        yield f"{name}.low", each.difference.low
        yield f"{name}.high", each.difference.high
    yield from ((f"{name}.win_rate", j.win_rate.value) for name, j in findings.judges.items())
