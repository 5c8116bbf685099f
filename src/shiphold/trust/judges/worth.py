"""What a judge of a suite is worth on one backend."""

from msgspec import Struct
from msgspec.structs import asdict

from shiphold.judges.parts import Parts
from shiphold.records.manifest import JudgeInfo
from shiphold.stats.agreement import mean_absolute_error
from shiphold.suite.judges import Judge
from shiphold.trust.judges.asking import Replies, Task, spend_of
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.labels import Labels
from shiphold.trust.judges.marks import Marked
from shiphold.trust.judges.standing import Floors
from shiphold.trust.judges.validity import Validity, validity


class Mistake(Struct, frozen=True):
    people_passed: bool
    parts: Parts
    rationale: str | None


class Worth(Validity, frozen=True, kw_only=True):
    judge: JudgeInfo
    models: tuple[str, ...]
    """Those that answered."""
    people: People
    outdated_labels: int
    cost_per_judgement_usd: float | None
    calls: int
    spent_usd: float | None
    first_error: str | None
    mistakes: dict[str, Mistake]
    """For each of the `disagreements`."""

    @property
    def is_measured(self) -> bool:
        return self.errors < self.labels


def labelled_task(judge: Judge, labels: Labels) -> Task:
    return Task(judge, {(key, 0): each.item.parts for key, each in labels.items.items()})


def worth_of(judge: Judge, labels: Labels, replies: Replies) -> Worth:
    said = {key: replies.judgements[key, 0] for key in labels.items}
    marks = [
        Marked(
            key,
            truth=each.passed,
            said=said[key].passed,
            score=said[key].score if replies.is_probabilistic else None,
            category=each.item.category,
            blind=not each.item.for_threshold,
        )
        for key, each in labels.items.items()
    ]
    scores = [(each.score, said[key].score) for key, each in labels.items.items()]
    mae = mean_absolute_error([(a, b) for a, b in scores if a is not None and b is not None])
    judgements = list(said.values())
    found = validity(marks, labels.people, Floors(judge.min_tpr, judge.min_tnr), mae=mae)
    wrong = {key: labels.items[key] for key in found.disagreements}
    return Worth(
        **asdict(found),
        **asdict(spend_of(list(replies.judgements.values()))),
        judge=replies.info,
        models=tuple(sorted({each.model for each in judgements if each.model and not each.error})),
        people=labels.people,
        outdated_labels=labels.outdated,
        first_error=next((each.error for each in judgements if each.error), None),
        mistakes={
            k: Mistake(it.passed, it.item.parts, said[k].rationale) for k, it in wrong.items()
        },
    )
