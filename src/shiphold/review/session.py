"""All that the page may ask. Each public method is a request, whose body is its arguments."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from shiphold import values
from shiphold.records.evidence.labels import CauseKind, TrialId
from shiphold.render.views.agreement import of_labelling, overall
from shiphold.suite.judges import judges_of
from shiphold.trust.people import disagreements, proposals
from shiphold.trust.people.agreement import measure
from shiphold.trust.people.inbox import inbox
from shiphold.trust.people.judge_items import JudgeQueue, judge_cards, recalibrate
from shiphold.trust.people.labels import add_label
from shiphold.trust.people.queue import Pick, Queues, Scope
from shiphold.trust.people.review import MAX_NOTE, Review

Batch = Annotated[int, Meta(ge=1, le=20)]
Note = Annotated[str, Meta(max_length=MAX_NOTE)]
Way = Literal["warm_up", "shared", "each_case", "random", "changed", "recheck"]

QUICK = ("next", "label")
"""The requests that leave the suite's files and code alone."""


class Session:
    """`by` is the name of the person at the page."""

    def __init__(self, review: Review, scope: Scope) -> None:
        self.review = review
        self._scope = scope
        self._queues = Queues(review.pool, scope)
        self._judge_queues: dict[str, JudgeQueue] = {}

    def hello(self, by: str) -> object:
        suite = self._today().suite
        return {
            "by": by,
            "suite": suite.name,
            "suite_id": values.fingerprint(str(suite.path.resolve())),
            "scope": self._scope,
            "categories": self.review.categories,
        }

    def next(self, by: str, held: Sequence[Pick] = (), most: Batch = 1) -> object:
        return self._queues.next(self.review, by, held, most)

    def label(
        self, by: str, trial: TrialId, chosen_by: Way, passed: bool, note: str = ""
    ) -> object:
        return add_label(self.review, Pick(trial, chosen_by), by, passed=passed, note=note)

    def disputes(self, by: str) -> object:
        return disagreements.disputes(self._today())

    def rule(self, by: str, trial: TrialId, passed: bool, note: str = "") -> None:
        disagreements.add_ruling(self.review, trial, by, passed=passed, note=note)

    def mismatches(self, by: str) -> object:
        found = disagreements.mismatches(self._today())
        self._queues.reveal(by, [item.shown.trial for item in found.items])
        return found

    def cause(self, by: str, trial: TrialId, kind: CauseKind, note: str = "") -> None:
        disagreements.add_cause(self.review, trial, by, kind, note)

    def wording(self, by: str, trial: TrialId) -> object:
        return disagreements.accept_answer(self._today(), trial, by)

    def standard(self, by: str) -> object:
        review = self._today()
        return {"rules": review.suite.standard, "proposals": proposals.open_proposals(review)}

    def propose(self, by: str, text: str, categories: Sequence[str] = ()) -> None:
        proposals.propose(self.review, by, text, categories)

    def decide(self, by: str, id: str, accept: bool) -> None:
        proposals.decide(self.review, id, by, accept=accept)
        self._today()

    def shape(self, by: str, trial: TrialId) -> object:
        return proposals.shape_of(self.review, trial)

    def draft(self, by: str, trial: TrialId, id: str, fields: list[str], should: str) -> None:
        proposals.add_draft(self.review, trial, by, id, fields, should)

    def agreement(self, by: str) -> object:
        measured = measure(self._today())
        details = [overall(measured), *of_labelling(measured)]
        return {"measured": replace(measured, differences=[]), "details": details}

    def inbox(self, by: str) -> object:
        return inbox(self._today())

    def judges(self, by: str) -> object:
        return judge_cards(self._today())

    def judge_next(self, by: str, judge: str, held: Sequence[str] = (), most: Batch = 1) -> object:
        return self._judge_queue(judge).next(by, held, most)

    def judge_label(self, by: str, judge: str, item: str, passed: bool, note: Note = "") -> None:
        self._judge_queue(judge).label(item, by, passed=passed, note=note)

    def judge_calibrate(self, by: str, judge: str, calls: int) -> None:
        """`calls` are as many as the person confirmed."""
        recalibrate(self._today(), judge, calls)

    def _today(self) -> Review:
        """With the suite as it is now, which an engineer may have edited meanwhile."""
        self.review = self.review.reopened()
        return self.review

    def _judge_queue(self, judge: str) -> JudgeQueue:
        """It is made anew when the judge has been edited."""
        queue = self._judge_queues.get(judge)
        if queue is None or queue.judge != judges_of(self.review.suite).get(judge):
            queue = self._judge_queues[judge] = JudgeQueue(self.review, judge)
        return queue
