"""Results from outside, whichever reader made them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from shiphold.records.attempt import Attempt
from shiphold.records.caveat import Caveat
from shiphold.records.results import CaseInfo
from shiphold.records.table import Table


class Imported(Struct, frozen=True):
    attempts: Iterable[Attempt]
    cases: dict[str, CaseInfo]
    caveats: Sequence[Caveat] = ()

    def table(self, named: Sequence[str] = ()) -> Table:
        table = Table(named=named)
        table.extend(self.attempts)
        for caveat in self.caveats:
            table.variants[caveat.variant].caveats.append(caveat)
        return table
