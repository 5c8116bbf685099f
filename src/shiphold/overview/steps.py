"""The one next step."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shiphold.gating.existing.parts import Run, rewritten
from shiphold.overview.changes import Change
from shiphold.overview.commands import judge_command, run_command
from shiphold.overview.today import Today
from shiphold.records.audit_entry import Rollback
from shiphold.records.evidence.imports import Import
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.registry.releases import Releases
from shiphold.release.check import check
from shiphold.release.proposal import PRODUCTION, Proposal, Request
from shiphold.suite.select import Selection
from shiphold.wording import count, some

_ONE_COMMAND = re.compile(r"shiphold (?:(?!, ).)+")
"""A reason may also offer a choice, in words."""


class Step(Struct, frozen=True):
    why: str
    command: str
    optional: bool = False
    """It raises trust, and a verdict does not wait for it."""


def first_step(path: Path, imports: Sequence[Import]) -> Step:
    """Before there is a suite that can run."""
    folder = TrustFolder.of(path)
    if imports and all(entry.data_path(folder).exists() for entry in imports):
        command = f"shiphold init --from {shlex.quote(str(folder.path))}"
        return Step("Draft a suite from the imported traffic.", command)
    return Step("Write a starter suite. It needs no key.", "shiphold init")


def next_step(today: Today, changes: Sequence[Change], unvalidated: Sequence[str]) -> Step:
    step = next(_steps(today, changes, unvalidated))
    go_live = " For a verdict, point `agent:` at your own agent: a replay ships nothing."
    return replace(step, why=step.why + go_live) if today.is_replay and step.optional else step


def _steps(today: Today, changes: Sequence[Change], unvalidated: Sequence[str]) -> Iterator[Step]:
    """The most pressing first."""
    if not today.cases:
        yield _without_cases(today)
    if (run := today.latest) and (run not in today.finished or today.refusal(run)):
        yield from _unsettled(today, run)
        yield from _refused(today, run)
    for change in changes:
        if change.way_back:
            yield Step(f"{change.what[0].upper()}{change.what[1:]}.", change.way_back)
    if not today.baseline:
        if today.is_replay and not today.trust.screens:
            yield Step("Screen the drafted cases.", today.command("cases screen"))
        yield Step("No run of these cases has finished.", run_command(today))
    yield from _doubts(today)
    yield from _verdict(today)
    for variant in today.unreleased:
        yield from _release(today, variant)
    if today.drift_alarm:
        yield Step("A drift alarm stands. See which cases fell.", today.command("drift", "--show"))
    yield from _moved_cases(today)
    if today.suite.variants[1:] and not today.is_replay and not today.was_gated:
        yield Step("The variants have not been gated.", run_command(today))
    yield from _upgrades(today, unvalidated)
    yield Step("Nothing is due until the agent or the suite changes.", run_command(today), True)


def _without_cases(today: Today) -> Step:
    if today.suite.unaccepted:
        return Step("Nobody has accepted a synthetic case yet.", today.command("cases accept"))
    why = "With no cases, the suite is for shadow traffic. Replay an export of traces."
    return Step(why, today.command("shadow replay", "EXPORT"))


def _unsettled(today: Today, run: Run) -> Iterator[Step]:
    """What the scorecard says to do about a hold or a block that still stands."""
    if (card := today.card) and card.verdict in ("hold", "block") and _is_current(today, run):
        reason = card.reasons[0]
        command = _pasteable(reason.next)
        yield Step(
            f"The latest run is a {card.verdict}: {reason.message}.", command or _report(run)
        )


def _refused(today: Today, run: Run) -> Iterator[Step]:
    """For a verdict that is not on the run's own scorecard."""
    if today.refusal(run) and _is_current(today, run):
        if blocker := today.blocker_of(run):
            yield Step("This version's comparison was a block. Mend the agent.", _report(blocker))
        why = "The comparison was a hold. Mend the agent, or make it the baseline anyway."
        yield Step(why, today.command("run"))


def _report(run: Run) -> str:
    return shlex.join(["shiphold", "report", str(run.folder.path), "--html", "report.html"])


def _is_current(today: Today, run: Run) -> bool:
    then, ours, variants = run.manifest.conditions, today.conditions, today.own_variants(run)
    settings = ("policy", "repeats", "max_attempts")
    is_whole = today.has_our_cases(run) or run.manifest.selection != Selection()
    return (
        all(getattr(then, name) == getattr(ours, name) for name in settings)
        and is_whole
        and then.cases.keys() <= ours.cases.keys()
        and not rewritten(then.cases, ours.cases)
        and bool(variants)
        and not any(today.agent_changes(run, name) for name in variants)
    )


def _doubts(today: Today) -> Iterator[Step]:
    """What is kept out of the headline."""
    if unsound := today.views.headline.left_out.unsound_cases:
        why = f"Mend the cases that failed their screen, and screen again: {some(unsound)}."
        yield Step(why, today.command("cases screen"))
    for name, standing in today.views.standings.items():
        if not standing.counts or (standing.shortfalls and today.unreleased):
            toward = " toward a promotion" if standing.counts else ""
            why = f"The judge `{name}` does not count{toward}: {standing.shortfalls[0]}."
            yield Step(why, judge_command(today, name))


def _verdict(today: Today) -> Iterator[Step]:
    run, card = today.latest, today.card
    if run and card and card.verdict in ("hold", "block") and not today.is_released(run):
        yield from _unsettled(today, run)
        yield Step(f"The suite has changed since the {card.verdict}.", run_command(today))


def _release(today: Today, variant: str) -> Iterator[Step]:
    """It asks the check that `promote` makes, so that the two cannot disagree."""
    proposal = Proposal(Releases(today.suite.path), Request(version=variant))
    finding = check(proposal)
    left = {move.previous for move in proposal.moves if isinstance(move, Rollback)}
    if finding.version and finding.version.name in left:
        return
    promote = today.command("promote", *([variant] if today.suite.variants[1:] else ()))
    if first := next(iter(finding.objections), None):
        why = f"It cannot be promoted yet: {first.message}."
        yield Step(why, _pasteable(first.next) or promote)
    else:
        yield Step(f"It ships against {PRODUCTION}.", promote)


def _pasteable(step: str | None) -> str | None:
    return step if _ONE_COMMAND.fullmatch(step or "") else None


def _moved_cases(today: Today) -> Iterator[Step]:
    run, card = today.latest, today.card
    if not (run and card):
        return
    moved = {case for each in card.comparisons for case in (*each.gains, *each.losses)}
    labels = [label for opinion in today.opinions for label in opinion.labels.values()]
    if moved and labels and all(label.at < run.manifest.started for label in labels):
        why = f"The verdict of {count(len(moved), 'case')} moved. Have a person label those."
        yield Step(why, today.on_trials("review", "--changed"), optional=True)


def _upgrades(today: Today, unvalidated: Sequence[str]) -> Iterator[Step]:
    if "cases_screened" in today.unmet:
        why = "See whether the cases tell a right answer from none."
        yield Step(why, today.command("cases screen"), optional=True)
    if unvalidated:
        why = "Hold the suite to people's labels."
        if agreement := today.trust.agreement:
            why = f"Not validated: {some(agreement.shortfalls or unvalidated, 3)}."
        yield Step(why, today.on_trials("review"), optional=True)
