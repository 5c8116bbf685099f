"""What one server knows, and the shape of a request to it."""

from typing import ClassVar

from msgspec import Struct

from shiphold.suite.load import load_suite
from shiphold.trust.people.desk import Desk, person
from shiphold.trust.people.labelling import Queues, Scope


class Session:
    def __init__(self, desk: Desk, scope: Scope) -> None:
        self.desk = desk
        self.scope = scope
        self.queues = Queues(desk.pool, scope)

    def today(self) -> Desk:
        """With the suite as it is now, which an engineer may have edited meanwhile."""
        self.desk = Desk(load_suite(self.desk.suite.path), self.desk.pool)
        return self.desk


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
