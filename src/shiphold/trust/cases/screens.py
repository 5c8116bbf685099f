"""Screens a suite: for free before a gate, or in full and on record."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from itertools import product

from msgspec import UNSET, Struct
from msgspec.structs import astuple, replace

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.records.evidence.screens import Screen, screen_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.sandbox.loop import for_each
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.gaps import omissions
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases.probe import Probe
from shiphold.trust.cases.screener import Screener
from shiphold.trust.cases.worlds import Starts
from shiphold.trust.grading import with_checks


class Screening(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/screening@1"
    suite: str
    path: str
    screens: list[Screen]
    failed: list[str]
    drop_rate: float
    """The share of the screened cases that are kept out of the headline."""
    unmet_rules: dict[str, list[str]]
    """The cases that neither cite a rule of the standard nor excuse it, by the rule's id."""
    omissions: list[str]

    def exit_status(self) -> int:
        return 3 if self.failed else 0


async def free_screens(suite: Suite, grader: Grader, watchdog: Watchdog) -> list[Screen]:
    """The cases that fail a screen which needs no agent, judge, hook or sandbox."""
    has_world = any(astuple(suite.settings.hooks))
    cases: list[Case] = []
    plain: list[Case] = []
    for case in suite.cases:
        is_own = case.checks or case.wordings or case.reference is not None
        if case.repo is None:
            (cases if has_world or is_own or case.expect is UNSET else plain).append(case)
    cases += await _at_odds(plain, grader, watchdog) if suite.checks and plain else ()
    return await _each(
        suite, cases, lambda case: Screener(suite, case, grader, watchdog, is_free=True).failure()
    )


async def _at_odds(plain: Sequence[Case], grader: Grader, watchdog: Watchdog) -> list[Case]:
    """Of cases that are only an `expect`, those that a shared check fails. No other screen can."""
    probe = Probe(plain[0], grader, watchdog, False)
    unasked = probe.code + probe.judges
    found = []
    for case in (case for case in plain if not isinstance(case.expect, dict | list)):
        trial = Trial(case, case.expect, None, (), None, None)
        if (await grader.grade(trial, watchdog, unasked)).passed is False:
            found.append(case)
    return found


def screen_suite(suite: Suite, *, read_by: Sequence[str] = (), judges: bool = False) -> Screening:
    """Run every screen and store what is new. Judges, which cost money, are asked on request."""

    async def screen_all(grader: Grader, workspace: Workspace, watchdog: Watchdog) -> list[Screen]:
        starts = Starts(suite, workspace, watchdog)

        async def screen(case: Case) -> Screen:
            start, solved = await starts.of(case), await starts.solved(case)
            return await Screener(
                suite, case, grader, watchdog, start=start, solved=solved, asks_judges=judges
            ).screen()

        async with starts.ready():
            return await _each(suite, suite.cases, screen)

    screens = store(suite, with_checks(suite, screen_all, judges=judges), read_by)
    failed = [screen.case for screen in screens if screen.faults]
    return Screening(
        suite=suite.name,
        path=str(suite.path),
        screens=screens,
        failed=failed,
        drop_rate=len(failed) / len(screens),
        unmet_rules=unmet_rules(suite),
        omissions=omissions(suite),
    )


def store(suite: Suite, screens: Sequence[Screen], read_by: Sequence[str] = ()) -> list[Screen]:
    """A person's reading holds for as long as the case and its checks stay as they were."""
    ledger = screen_ledger(TrustFolder.of(suite.path))
    stored = {screen.case: screen for screen in ledger}
    merged = [_merged(screen, stored.get(screen.case), read_by) for screen in screens]
    if new := [screen for screen in merged if screen != stored.get(screen.case)]:
        ledger.append(*new)
    return merged


def _merged(screen: Screen, earlier: Screen | None, read_by: Sequence[str]) -> Screen:
    if earlier and (earlier.input, earlier.checks) == (screen.input, screen.checks):
        read_by = (*earlier.read_by, *read_by)
        if earlier.faults and earlier.asked_judges and not (screen.asked_judges or screen.faults):
            screen = earlier  # Not asking the judges cannot clear what they found.
    return replace(screen, read_by=tuple(dict.fromkeys(read_by)))


async def _each(
    suite: Suite, cases: Sequence[Case], screen: Callable[[Case], Awaitable[Screen | None]]
) -> list[Screen]:
    found: dict[str | int, Screen | None] = {}

    async def keep(case: Case) -> None:
        found[case.id] = await screen(case)

    settings = suite.settings
    await for_each(iter(cases), keep, 1 if settings.shared_world else settings.concurrency)
    return [each for case in cases if (each := found[case.id])]


def unmet_rules(suite: Suite) -> dict[str, list[str]]:
    """For each rule, the cases that it applies to and that neither cite nor excuse it."""
    unmet = defaultdict(list)
    for rule, case in product(suite.standard, suite.cases):
        known = {*(each.rule for each in case.requirements), *(case.rules_not_applicable or ())}
        if rule.applies_to(case.category) and rule.id not in known:
            unmet[rule.id].append(str(case.id))
    return dict(unmet)
