"""Attempts held by column, since whole columns convert many times faster than rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Any, Self

from shiphold.records.attempt import Attempt

BLOCK_SIZE = 512  # small enough to stay in the processor's cache while each field is read


class Block:
    """Made of columns or of attempts. The other form is worked out if it is asked for."""

    def __init__(self, columns: Mapping[str, Sequence[Any]] | None) -> None:
        self._columns = columns

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> Self:
        block = cls(None)
        block.attempts = attempts
        return block

    @cached_property
    def attempts(self) -> Sequence[Attempt]:
        columns = self._columns or {}
        rows = zip(*columns.values(), strict=True)
        return [Attempt(**dict(zip(columns, row, strict=True))) for row in rows]

    def __getitem__(self, field: str) -> Sequence[Any]:
        """This field of every attempt. Empty where a block of columns leaves it at its default."""
        if self._columns is None:
            return list(map(attrgetter(field), self.attempts))
        return self._columns.get(field, ())


def blocks_of(attempts: Iterable[Attempt]) -> Iterator[Block]:
    rest = iter(attempts)
    while some := list(islice(rest, BLOCK_SIZE)):
        yield Block.of(some)
