"""What the screens found, and which synthetic cases were accepted."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from shiphold.records.evidence.screens import Screen
from shiphold.render.sheet import Grid, Panel, Row, Sheet, Statement
from shiphold.trust.cases.acceptance import Acceptance
from shiphold.trust.cases.screens import Screening
from shiphold.wording import count, percent, some

_SCREENS = {
    "reference": "the reference passes",
    "do_nothing": "doing nothing fails",
    "claim_success": "claiming success fails",
    "wordings": "wordings pass",
    "wrong_numbers": "wrong numbers fail",
}
_FINDINGS = ("pass", "fail", "exempt", "not_run")
_NAMED = 12


def sheet(screening: Screening) -> Sheet:
    screens = screening.screens
    panels = [
        Panel(None, [_counts(screens)]),
        Panel(None, list(_outcome(screening))),
        Panel(None, [*_notes(screening), *left_out(screening.omissions)]),
    ]
    return Sheet(screening.suite, f"{count(len(screens), 'case')} screened", panels)


def acceptance(result: Acceptance) -> Sheet:
    path, blocks = shlex.quote(result.path), []
    if result.accepted:
        text = f"Accepted {some(result.accepted, _NAMED)}."
        blocks.append(Statement(text, tone="good", next=f"shiphold cases screen {path}"))
    if result.waiting:
        text = f"Waiting for somebody to read them: {some(result.waiting, 50)}."
        blocks.append(Statement(text, next=f"shiphold cases accept {path} CASE --by NAME"))
    facts = f"{count(len(result.accepted), 'case')} accepted, {len(result.waiting):,} waiting"
    return Sheet(result.suite, facts, [Panel(None, blocks)])


def left_out(omissions: Sequence[str]) -> list[Statement]:
    return [Statement(f"{text[0].upper()}{text[1:]}.") for text in omissions]


def _counts(screens: Sequence[Screen]) -> Grid:
    rows: list[Row] = [("", "yes", "no", "exempt", "not run")]
    for field, title in _SCREENS.items():
        found = Counter(getattr(screen, field) for screen in screens)
        rows.append((title, *(f"{found[finding]:,}" for finding in _FINDINGS)))
    return Grid(rows)


def _outcome(screening: Screening) -> Iterator[Statement]:
    if not screening.failed:
        yield Statement("No case failed a screen.", "PASS", "good")
        return
    failed = f"{count(len(screening.failed), 'case')} ({percent(screening.drop_rate)})"
    yield Statement(f"{failed} kept out of the headline, and still able to block.", "FAIL", "bad")
    cases: dict[str, list[str]] = {}
    for screen in screening.screens:
        for fault in screen.faults:
            cases.setdefault(fault, []).append(screen.case)
    yield from (Statement(f"{some(ids, _NAMED)}: {fault}.") for fault, ids in cases.items())


def _notes(screening: Screening) -> Iterator[Statement]:
    screens = screening.screens
    notes = {
        "Once you have mended {}, screen with --judges again.": [
            each for each in screens if each.faults and each.asked_judges
        ],
        "An answer with every number wrong passes {}.": [
            each for each in screens if each.wrong_numbers == "fail"
        ],
        "Not every check could be tried on a right answer to {}. Judges need --judges. Other "
        "checks need a `reference`, with the `tool_calls` and `end_state` that they look at, or "
        "for a repository a `solution`.": [each for each in screens if each.reference == "not_run"],
        "An idle agent could not be tried in full on {}. Judges need --judges, and a world needs "
        "an `observe` hook.": [
            each for each in screens if "not_run" in (each.do_nothing, each.claim_success)
        ],
        "Doing nothing is taken to be right for {}. If one must act, give it a `reference` with "
        "`tool_calls` or an `end_state`.": [
            each for each in screens if each.do_nothing == "exempt"
        ],
        "Any text at all passes {}.": [each for each in screens if each.takes_any_text],
        "From a public source, which a model may have been trained on: {}.": [
            each for each in screens if each.is_public
        ],
    }
    for text, cases in notes.items():
        if cases:
            yield Statement(text.format(some([each.case for each in cases])))
    for rule, ids in screening.unmet_rules.items():
        yield Statement(f"The rule `{rule}` is neither cited nor excused by {some(ids)}.")
    if unread := [each.case for each in screens if not each.read_by]:
        step = f"shiphold cases screen {shlex.quote(screening.path)} --case ID --by NAME"
        yield Statement(f"Nobody has read {count(len(unread), 'case')}: {some(unread)}.", next=step)
