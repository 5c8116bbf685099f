"""Results from outside, whichever reader made them."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from shiphold.records.attempt import Attempt
from shiphold.records.block import Block
from shiphold.records.caveat import Caveat
from shiphold.records.results import CaseInfo
from shiphold.records.table import Table


class Imported(Struct, frozen=True):
    """They can be read once. `cases` is complete when they have been read to their end."""

    blocks: Iterable[Block]
    cases: dict[str, CaseInfo]
    caveats: Sequence[Caveat] = ()

    @property
    def attempts(self) -> Iterator[Attempt]:
        return (attempt for block in self.blocks for attempt in block.attempts)

    def table(self, named: Sequence[str] = ()) -> Table:
        table = Table(named=named)
        for block in self.blocks:
            table.take(block)
        for caveat in self.caveats:
            table.variants[caveat.variant].caveats.append(caveat)
        return table
