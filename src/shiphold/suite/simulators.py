"""Choosing the one simulator of a run."""

from collections.abc import Sequence

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import SuiteFile
from shiphold.wording import some, suggest


class SeveralSimulators(InputError):
    """The suite takes a run for each of its simulators, and one run was asked for."""


def simulators_to_play(written: SuiteFile) -> Sequence[str | None]:
    """The `simulator` of each run that the suite takes. None where there is no choice."""
    return [each.name for each in written.simulators] if written.simulators[1:] else [None]


def with_simulator(suite: Suite, name: str | None) -> Suite:
    """The suite as a run plays it. Without a `name`, there must be no choice."""
    known = {simulator.name: simulator for simulator in suite.settings.simulators}
    if name is not None and name not in known:
        message = f"the suite has no simulator `{name}`. {suggest(name, known)}"
        raise refuse_at(suite, message, key="simulators")
    if not any(case.user for case in suite.cases):
        return suite
    if name is None and len(known) > 1:
        message = f"a run has one simulator. Choose among {some([*known])} with `simulator=`"
        raise SeveralSimulators(message, suite.path)
    return replace(suite, simulator=known[name or next(iter(known))])
