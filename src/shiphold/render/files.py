"""Writes the reports that were asked for."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from shiphold.gating.scorecards import FailOn, Result, Scorecards, Unscored
from shiphold.render.junit import render as as_junit
from shiphold.render.markdown import render as as_markdown
from shiphold.runner.reports import MARKDOWN_MARK


def write_reports(
    results: Sequence[Result],
    markdown: Path | None,
    junit: Path | None = None,
    fail_on: FailOn = "hold",
    html: Path | None = None,
    html_text: bool = True,
) -> None:
    """JUnit goes last, since it must also tell of a report that could not be written."""
    try:
        try:
            if markdown:
                write(markdown, f"{MARKDOWN_MARK}\n{as_markdown(*results)}")
        finally:
            if html:
                write_html(results, html, text=html_text)
    except OSError as error:
        results = [*results, Unscored.of("shiphold", error)]
        raise
    finally:
        if junit:
            write(junit, as_junit(*results, fail_on=fail_on))


def write_html(
    result: Result | Scorecards | Sequence[Result], file: str | PathLike[str], *, text: bool = True
) -> None:
    """Write the report of a scorecard, or of several, as one page.

    With `text=False` it holds no inputs, outputs, failure details or judges' rationales.
    """
    from shiphold.render.html import report_page

    results = result.results if isinstance(result, Scorecards) else result
    page = report_page.render(*(results if isinstance(results, Sequence) else [results]), text=text)
    write(Path(file), page)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
