"""Why what the headline leaves out still bears on the verdict."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.trust.judges import calibrate_command, judge_reasons
from shiphold.scorecard.views import Views
from shiphold.wording import count, some


def screen_command(subject: Subject) -> str:
    return f"shiphold cases screen {shlex.quote(str(subject.trust.suite_file or 'SUITE'))}"


def trust_reasons(views: Views) -> Iterator[Reason]:
    subject = views.headline
    left_out = subject.left_out
    if subject.ids and not subject.in_headline.any():
        yield _nothing_counts(subject)
    if cases := list(left_out.unsound_cases):
        first = subject.screens[cases[0]].faults[0]
        message = (
            f"{count(len(cases), 'case')} failed a screen, and left the headline: {some(cases)}"
        )
        yield Reason(
            "note",
            "cases_unsound",
            f"{message}. In {cases[0]}, {first}",
            screen_command(subject),
            cases,
        )
    yield from (Reason("note", "cases_omitted", said) for said in subject.declared.omissions)
    yield from judge_reasons(views)


def _nothing_counts(subject: Subject) -> Reason:
    if not subject.left_out.unchecked_cases:
        message = "every case failed a screen, so a pass means nothing. Tighten the checks"
        return Reason("unmeasured", "no_sound_case", message, screen_command(subject))
    message = "no check counts, since no judge of these cases is calibrated"
    step = calibrate_command(subject)
    if not subject.trust.calibrations and not subject.trust.is_lost:
        step += ", or start sooner with `gate: {uncalibrated_judges: count}`"
    return Reason("unmeasured", "no_counted_check", message, step)


def objections(views: Views, headline: Sequence[Reason], whole: Sequence[Reason]) -> list[Reason]:
    """What stands against a ship only once everything is counted."""
    subject = views.headline
    told = {(reason.effect, reason.code, reason.variant) for reason in headline}
    omitted = some(subject.left_out.judges) or "the cases that failed a screen"
    found = []
    for reason in whole:
        if (
            reason.effect in ("ship", "note")
            or (reason.effect, reason.code, reason.variant) in told
        ):
            continue
        reason = replace(reason, message=f"counting {omitted}, {reason.message}")
        if reason.effect == "block" and not views.whole_may_block:
            reason = replace(reason, effect="unmeasured", next=calibrate_command(subject))
        found.append(reason)
    return found
