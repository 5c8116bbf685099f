"""What one server knows, and the shape of a request to it."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from shiphold.suite.judges import judges_of
from shiphold.trust.people.judge_items import JudgeQueue
from shiphold.trust.people.queue import Queues, Scope
from shiphold.trust.people.review import Review, person

Batch = Annotated[int, Meta(ge=1, le=20)]


class Session:
    def __init__(self, review: Review, scope: Scope) -> None:
        self.review = review
        self.scope = scope
        self.queues = Queues(review.pool, scope)
        self._judge_queues: dict[str, JudgeQueue] = {}

    def today(self) -> Review:
        """With the suite as it is now, which an engineer may have edited meanwhile."""
        self.review = self.review.reopened()
        return self.review

    def judge_queue(self, judge: str) -> JudgeQueue:
        """It is made anew when the judge has been edited."""
        queue = self._judge_queues.get(judge)
        if queue is None or queue.judge != judges_of(self.review.suite).get(judge):
            queue = self._judge_queues[judge] = JudgeQueue(self.review, judge)
        return queue


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The body of a POST from the page."""

    IS_QUICK: ClassVar[bool] = False
    """Whether it leaves the suite's files and code alone."""

    by: str

    @property
    def person(self) -> str:
        return person(self.by)

    def answer(self, session: Session) -> object:
        raise NotImplementedError
