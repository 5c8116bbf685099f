"""Scorecards as sheets, for a terminal."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from shiphold.gating.scorecards import Result
from shiphold.render import sheet_text
from shiphold.render.outline import SIGN_OFF, Outline, Section, gravity, outline, tone
from shiphold.render.sheet import Panel, Sheet, Statement
from shiphold.wording import count


def render(*results: Result, width: int | None = None) -> str:
    views = [*map(outline, results)]
    sheets = [Sheet("", "", _sign_off(views))]
    sheets += [Sheet(view.suite, view.facts, [*_panels(view)]) for view in views]
    if len(views) > 1:
        gravest = min((view.label for view in views), key=gravity)
        sheets.append(Sheet(count(len(views), "suite"), "", [_verdicts(views), _overall(gravest)]))
    return "\n\n".join(filter(None, (sheet_text.render(sheet, width) for sheet in sheets)))


def summary(*results: Result) -> str:
    """Only the changes to the gate, and a line for each suite."""
    views = [*map(outline, results)]
    return sheet_text.render(Sheet("", "", [*_sign_off(views), _verdicts(views)]))


def _sign_off(views: Sequence[Outline]) -> list[Panel]:
    changes = [
        Statement(f"- {view.suite}: {change}" if len(views) > 1 else f"- {change}")
        for view in views
        for change in view.gate_changes
    ]
    return [Panel(SIGN_OFF, changes)] if changes else []


def _panels(view: Outline) -> Iterator[Panel]:
    yield Panel(None, view.tables)
    for section in view.sections:
        yield Panel(None, [Statement(f"{section.title}   {section.change}")])
        yield Panel(None, _reasons(section))
        yield Panel(None, section.notes)
    if len(view.sections) > 1:
        yield _overall(view.label)
    if view.run:
        yield Panel(None, [Statement(f"Run: {view.run}")])


def _reasons(section: Section) -> list[Statement]:
    """The first is led by the verdict, and the others line up under it."""
    first = [_led_by(section.label, each) for each in section.reasons[:1]]
    return first + [
        replace(each, word=" " * max(5, len(section.label))) for each in section.reasons[1:]
    ]


def _verdicts(views: Sequence[Outline]) -> Panel:
    return Panel(None, [_led_by(view.label, Statement(view.suite)) for view in views])


def _overall(label: str) -> Panel:
    return Panel(None, [_led_by(label, Statement("overall"))])


def _led_by(label: str, statement: Statement) -> Statement:
    return replace(statement, word=label.ljust(5), tone=tone(label))
