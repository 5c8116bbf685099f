"""What has changed since the baseline and the stored evidence, and what that invalidates."""

import shlex
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from shiphold.gating.existing.parts import Run
from shiphold.overview.commands import judge_command, run_command
from shiphold.overview.today import Today, simulator_of
from shiphold.wording import count, some

Kind = Literal[
    "judge", "standard", "checks", "agent", "category", "cases", "agreement", "uncommitted"
]


class Change(Struct, frozen=True):
    kind: Kind
    what: str
    invalidates: str
    way_back: str | None
    """The first command of the short path."""


def changes_of(today: Today) -> list[Change]:
    """In the order in which to deal with them: what needs no agent call comes first."""
    kinds = _judges, _standard, _checks, _agent, _cases, _agreement, _uncommitted
    return [change for kind in kinds for change in kind(today)]


def _judges(today: Today) -> Iterator[Change]:
    calibrated = {each.judge for each in today.trust.calibrations}
    for name, standing in today.views.standings.items():
        if standing.calibration is None and standing.info.id in calibrated:
            what = f"the judge `{name}` has another version or backend"
            yield Change("judge", what, "its calibration", judge_command(today, name))


def _standard(today: Today) -> Iterator[Change]:
    if stale := [o.first.labeller for o in today.opinions if o.predates(today.review.standard_of)]:
        recheck = today.on_trials("review", "--recheck", f"--labeller={stale[0]}")
        doubtful = f"{count(len(stale), 'label')} that a rule could flip"
        yield Change("standard", "the labelling standard changed", doubtful, recheck)


def _checks(today: Today) -> Iterator[Change]:
    for run, cases in today.baseline:
        then = run.manifest.conditions.cases
        if changed := [case for case in cases if then[case].checks != today.cases[case].checks]:
            regrade = f"shiphold regrade {shlex.quote(str(run.folder.path))}"
            way_back = regrade if _can_regrade(today, run) else run_command(today)
            what = f"the checks of {some(changed, 3)} changed"
            yield Change("checks", what, "the baseline's grades", way_back)


def _can_regrade(today: Today, run: Run) -> bool:
    then = run.manifest.conditions.cases.items()
    is_asked = all(c in today.cases and today.cases[c].input == was.input for c, was in then)
    return is_asked and run.folder.transcripts_file.exists()


def _agent(today: Today) -> Iterator[Change]:
    variants: dict[str, list[str]] = {}
    for name in today.conditions.variants if today.baseline else ():
        for what in dict.fromkeys(_of_variant(today, name)):
            variants.setdefault(what, []).append(name)
    for what, names in variants.items():
        whose = "" if len(names) == len(today.conditions.variants) else f"{some(names)}: "
        is_baseline = today.suite.baseline in names
        lost = "the baseline, and which cases are hard" if is_baseline else "the last verdict"
        yield Change("agent", whose + what, lost, run_command(today))


def _of_variant(today: Today, name: str) -> Iterator[str]:
    runs = [run for run in today.finished if name in today.own_variants(run)]
    if not runs:
        yield "it has not run"
    elif unplayed := today.simulators.keys() - map(simulator_of, runs):
        yield f"it has not run with the simulator {some(sorted(unplayed))}"
    for run in runs[:1] + [run for run, _ in today.baseline if run in runs]:
        yield from today.agent_changes(run, name).values()


def _cases(today: Today) -> Iterator[Change]:
    covered = {case for _, cases in today.baseline for case in cases}
    known = {None, *(today.cases[case].category for case in covered)}
    if not (today.finished and (fresh := [case for case in today.cases if case not in covered])):
        return
    is_due = today.trust.screens and not today.views.headline.screens.keys() >= {*fresh}
    way_back = today.command("cases screen") if is_due else run_command(today)
    if new := sorted({today.cases[case].category or "" for case in fresh} - known - {""}):
        what = f"a new category has not run: {some(new)}"
        yield Change("category", what, "nothing else: it is untested", way_back)
    if cases := [case for case in fresh if today.cases[case].category in known]:
        what = f"new or rewritten cases have not run: {some(cases, 3)}"
        yield Change("cases", what, "nothing until they run", way_back)


def _agreement(today: Today) -> Iterator[Change]:
    again = today.on_trials("agreement")
    for what in today.stale_agreement:
        yield Change("agreement", what, "the measured agreement", again)
    if today.opinions and not today.trust.agreement:
        yield Change("agreement", "labels were added", "nothing: none is measured yet", again)


def _uncommitted(today: Today) -> Iterator[Change]:
    if today.code.dirty and today.code.commit:
        what = "the agent has uncommitted changes"
        yield Change("uncommitted", what, "the use of its runs as a stored baseline", None)
