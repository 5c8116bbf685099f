"""Where a suite stands: in short, or as a checkpoint."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from shiphold.overview.components import Component
from shiphold.overview.status import Checkpoint, Status
from shiphold.records.activity import Entry
from shiphold.release.drift.series import pin_command
from shiphold.render.sheet import Block, Grid, Panel, Row, Sheet, Statement, Tone
from shiphold.render.views import design, drift
from shiphold.wording import clip, some

_PHASES = {
    "assess": "There is no suite yet.",
    "build": "The suite is written, and not all of it has a baseline.",
    "judge": "There are numbers. They are provisional until the suite agrees with people.",
    "validated": "The suite agrees with people in every category that has cases.",
}
_TONES: dict[str | None, Tone] = {"ship": "good", "hold": "open", "block": "bad", None: "plain"}
_ENDINGS = {0: "done", 1: "failed", 2: "refused", 3: "block", 4: "hold"}
_MOST_COMMANDS = 200
_WHEN = "%Y-%m-%d %H:%M"


def sheet(status: Status) -> Sheet:
    step = status.next
    ahead = Panel(
        "Next step", [Statement("Optional. " * step.optional + step.why, next=step.command)]
    )
    standing = Panel(None, [*_standing(status)])
    found = [
        Panel("Open questions", [_said(question) for question in status.questions]),
        Panel("Changed since the baseline", _changes(status)),
        Panel("Categories", _categories(status)),
        Panel("Unmet safeguards", _safeguards(status)),
    ]
    if point := status.checkpoint:
        declared = design.panels(status.design) if status.design else ()
        panels = [standing, ahead, *found, _roadmap(status.components), *declared, _activity(point)]
    else:
        panels = [standing, Panel("Components", [*_parts(status.components)]), *found, ahead]
    facts = status.suite_file if status.suite else ""
    return Sheet(status.suite or "shiphold", facts, [panel for panel in panels if panel.blocks])


def note_sheet(entry: Entry) -> Sheet:
    answer = f"shiphold note --answers {entry.question} TEXT" if entry.kind == "question" else None
    return Sheet(
        "Noted", "", [Panel(None, [Statement(entry.text, _kind(entry).upper(), next=answer)])]
    )


def _standing(status: Status) -> Iterator[Statement]:
    tone: Tone = "good" if status.phase == "validated" else "plain"
    yield Statement(_PHASES[status.phase], f"PHASE: {status.phase.upper()}", tone)
    if (last := status.latest) and last.verdict:
        text = f"The latest run, {last.run}, started {last.started:{_WHEN}} UTC."
        yield Statement(text, last.verdict.upper(), _TONES[last.verdict])
    if status.drift_alarm:
        yield drift.alarm(status.drift_alarm, pin_command(Path(status.suite_file)))
    if status.other_suites:
        yield Statement(f"Other suites here: {some(status.other_suites)}.")
    if status.log_fault:
        yield Statement(
            f"The activity log was not read to its end. {status.log_fault}", "NOTE", "open"
        )


def _parts(components: Sequence[Component]) -> Iterator[Statement]:
    for state in ("done", "partly"):
        if parts := [each for each in components if each.state == state]:
            names = (f"{p.name} ({p.detail})" if state == "partly" else p.name for p in parts)
            yield Statement(f"{state.capitalize()}: {', '.join(names)}.")


def _grid(header: Row, rows: Sequence[Row], caption: str | None = None) -> list[Block]:
    return [Grid([header, *rows], caption)] if rows else []


def _changes(status: Status) -> list[Block]:
    return _grid(("change", "invalidates"), [(c.what, c.invalidates) for c in status.changes])


def _categories(status: Status) -> list[Block]:
    unnamed = "(no category)" if status.categories[1:] else "all cases"
    rows = [(c.name or unnamed, c.trust, f"{c.measured:,}/{c.cases:,}") for c in status.categories]
    return _grid(("category", "trust", "cases in the baseline"), rows)


def _safeguards(status: Status) -> list[Block]:
    if status.unmet_safeguards and not (status.latest or status.checkpoint):
        names = ", ".join(each.name for each in status.unmet_safeguards)
        return [Statement(f"{names}. A first gate needs none of them.")]
    rows = [(each.name, each.withholds or "", each.found) for each in status.unmet_safeguards]
    return _grid(("safeguard", "withholds", "found"), rows)


def _roadmap(components: Sequence[Component]) -> Panel:
    rows = [(each.name, each.phase, each.state, each.detail) for each in components]
    caption = "An agent and cases are enough for a gate. The rest raises trust in its verdict."
    return Panel("Roadmap", _grid(("component", "phase", "state", "found"), rows, caption))


def _activity(point: Checkpoint) -> Panel:
    """Every note is shown, however many commands there were."""
    commands = [n for n, entry in enumerate(point.activity) if entry.kind == "command"]
    hidden = set(commands[:-_MOST_COMMANDS])
    rows = [_row(entry) for n, entry in enumerate(point.activity) if n not in hidden]
    caption = f"Earlier commands, which --json lists: {len(hidden):,}." if hidden else None
    title = f"Activity since {point.since:{_WHEN}} UTC" if point.since else "Activity so far"
    grid = _grid(("when (UTC)", "kind", "what", "seconds"), rows, caption)
    return Panel(title, grid or [Statement("None.")])


def _row(entry: Entry) -> Row:
    when = f"{entry.at:%d %b %H:%M}".replace(" ", "\N{NO-BREAK SPACE}")
    if entry.kind != "command":
        return when, _kind(entry), entry.text, ""
    refusal = clip(entry.text.partition("\n")[0], 300)
    command = f"`shiphold {clip(shlex.join(entry.args), 200)}` {refusal}".strip()
    return when, _ENDINGS.get(entry.status or 0, "failed"), command, f"{entry.seconds or 0:.1f}"


def _kind(entry: Entry) -> str:
    return f"{entry.kind}\N{NO-BREAK SPACE}{entry.question}" if entry.question else entry.kind


def _said(question: Entry) -> Statement:
    return Statement(question.text, _kind(question).upper(), "open")
