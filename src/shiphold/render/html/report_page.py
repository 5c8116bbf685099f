"""Scorecards as one page. It shows verdicts, and never works one out."""

from functools import partial

from shiphold.gating.scorecards import Result, Unscored
from shiphold.render.html.page import fill, with_data
from shiphold.render.html.report.view import view_of
from shiphold.render.outline import gravity

_STYLES = ("report.css", "cases.css")
_SCRIPTS = ("contents.js", "elements.js", "marks.js", "diff.js", "case.js", "cases.js")


def render(*results: Result, text: bool = True) -> str:
    """Without `text`, nothing that an agent, a case, a check or a judge said is in the page."""
    views = (
        view_of(each, text, 1 / len(results)) for each in results if not isinstance(each, Unscored)
    )
    errors = [("ERROR", each) for each in results if isinstance(each, Unscored)]
    scored = sorted(
        ((view.outline.label, view) for view in views), key=lambda pair: gravity(pair[0])
    )
    page = partial(
        fill,
        "report.html",
        styles=_STYLES,
        scripts=_SCRIPTS,
        suites=[*errors, *scored],
        with_text=text,
    )
    books = {f"s{n}-book": view.book for n, (_, view) in enumerate(scored, len(errors) + 1)}
    return with_data(page, books, may_pack=text)  # a page for sharing stays open to `grep`
