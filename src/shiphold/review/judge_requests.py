"""What the page may ask about judges."""

from typing import Annotated

from msgspec import Meta

from shiphold.review.session import Batch, Request, Session
from shiphold.trust.people.judge_items import judge_cards, recalibrate
from shiphold.trust.people.review import MAX_NOTE


class Judges(Request, frozen=True):
    def answer(self, session: Session) -> object:
        return judge_cards(session.today())


class JudgeNext(Request, frozen=True):
    judge: str
    held: list[str] = []
    most: Batch = 1

    def answer(self, session: Session) -> object:
        return session.judge_queue(self.judge).next(self.person, self.held, self.most)


class JudgeLabel(Request, frozen=True):
    judge: str
    item: str
    passed: bool
    note: Annotated[str, Meta(max_length=MAX_NOTE)] = ""

    def answer(self, session: Session) -> None:
        queue = session.judge_queue(self.judge)
        queue.label(self.item, self.person, passed=self.passed, note=self.note)


class JudgeCalibrate(Request, frozen=True):
    judge: str
    calls: int
    """As many as the person confirmed."""

    def answer(self, session: Session) -> None:
        recalibrate(session.today(), self.judge, self.calls)


JUDGE_REQUESTS: dict[str, type[Request]] = {
    "judges": Judges,
    "judge_next": JudgeNext,
    "judge_label": JudgeLabel,
    "judge_calibrate": JudgeCalibrate,
}
