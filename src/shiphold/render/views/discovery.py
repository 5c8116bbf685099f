"""The discovery page, in Markdown, so that people can confirm it by editing it."""

from collections.abc import Iterator

from shiphold.drafting.discovery import Discovery, Timeline
from shiphold.render import inert
from shiphold.render.sheet import Block, Grid, Panel, Statement
from shiphold.render.views import coverage, drafts, sweep
from shiphold.wording import count, percent, some

_KEY = (
    "**Observed** is what the export records. A **draft** is shiphold's guess: confirm or correct "
    "it here and in the suite."
)
_EFFECTS = {
    "changes": "changes things",
    "reads": "only reads",
    "hands_off": "hands the conversation over",
    "none": "has no effect",
}
_TO_WRITE = Statement(
    "Traffic does not say which situation a request was in. For each empty cell, name the "
    "situation on a case, write such a case, or mark it as not applicable in the category."
)
_MOST_CHANGES = 20


def page(found: Discovery) -> str:
    parts = (part for panel in _panels(found) for part in _markdown(panel))
    return "\n\n".join(["# Discovery", _KEY, *filter(None, parts)]) + "\n"


def _panels(found: Discovery) -> Iterator[Panel]:
    imports, operations, models, tools = (each.blocks for each in sweep.sheet(found.sweep).panels)
    unknown = [] if found.sweep.models else [Statement("The export names no model.")]
    yield Panel("Volume (observed)", [imports[0], *_volume(found.timeline), *operations])
    yield Panel("Models (observed)", [*unknown, *models])
    yield Panel("Tools, errors and scores (observed)", tools)
    effects = [(name, _EFFECTS[effect]) for name, effect in found.effects.items()]
    yield Panel("What each tool does (draft)", [Grid([("tool", "going by its name"), *effects])])
    yield Panel("The window in which the agent was stable (draft)", [*_stability(found.timeline)])
    yield Panel("Categories", [_categories(found)])
    yield Panel("Cases", [drafts.by_category(found.drafts)])
    if found.situations:
        yield Panel("Cases by situation", [_TO_WRITE, coverage.situations(found.situations)])


def _volume(timeline: Timeline) -> Iterator[Block]:
    if days := list(timeline.volume):
        mean = sum(timeline.volume.values()) / ((days[-1] - days[0]).days + 1)
        yield Statement(
            f"A day has {mean:,.1f} traces, and at most {max(timeline.volume.values()):,}."
        )


def _stability(timeline: Timeline) -> Iterator[Block]:
    if days := timeline.stable_days:
        traces = count(sum(timeline.volume[day] for day in days), "trace")
        window = f"From {days[0]} to {days[-1]} ({traces})"
        yield Statement(f"{window}, none of these changed: {some(timeline.watched)}.")
    elif timeline.changes:
        yield Statement("There is none yet: the agent changed on the last day of the export.")
    else:
        yield Statement("Unknown: no trace has both a time and a version, model or system prompt.")
    rows = [(str(c.day), c.what, c.before, c.after) for c in timeline.changes[-_MOST_CHANGES:]]
    yield Grid([("day", "change (observed)", "from", "to"), *rows])


def _categories(found: Discovery) -> Grid:
    rows = [
        (name, percent(each.share or 0), "draft" if each.draft else "observed")
        for name, each in found.categories.items()
    ]
    return Grid([("category", "share (observed)", "the category is"), *rows])


def _markdown(panel: Panel) -> list[str]:
    """Nothing, for a panel with nothing in it."""
    parts = [
        inert.sentence(block.text)
        if isinstance(block, Statement)
        else "\n".join(inert.table(block.rows))
        for block in panel.blocks
        if isinstance(block, Statement | Grid)
    ]
    return [f"## {panel.title}", *parts] if any(parts) else []
