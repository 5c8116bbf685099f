"""Scorecards as one page. It shows verdicts, and never works one out."""

from functools import partial

from shiphold.gating.scorecards import Result, Unscored
from shiphold.render.html.page import fill, with_data
from shiphold.render.html.report.view import View, view_of
from shiphold.render.labels import gravity, label

_STYLES = ("report.css", "cases.css")
_SCRIPTS = ("contents.js", "elements.js", "marks.js", "diff.js", "case.js", "cases.js")


def render(*results: Result, text: bool = True) -> str:
    """Without `text`, nothing that an agent, a case, a check or a judge said is in the page."""
    views = [
        result if isinstance(result, Unscored) else view_of(result, text, 1 / len(results))
        for result in results
    ]
    labelled = [
        (label(view if isinstance(view, Unscored) else view.outline), view) for view in views
    ]
    labelled.sort(key=lambda pair: gravity(pair[0]))
    page = partial(
        fill, "report.html", styles=_STYLES, scripts=_SCRIPTS, suites=labelled, with_text=text
    )
    scored = ((n, view) for n, (_, view) in enumerate(labelled, 1) if isinstance(view, View))
    books = {f"s{n}-book": view.book for n, view in scored}
    return with_data(page, books, may_pack=text)  # a page for sharing stays open to `grep`
