"""Writes the reports that were asked for."""

from collections.abc import Sequence
from pathlib import Path

from shiphold.gating.scorecards import FailOn, Result, Unscored
from shiphold.render.junit import render as as_junit
from shiphold.render.markdown import render as as_markdown


def write_reports(
    results: Sequence[Result],
    markdown: Path | None,
    junit: Path | None = None,
    fail_on: FailOn = "hold",
) -> None:
    """JUnit goes last, since it must also tell of a report that could not be written."""
    try:
        if markdown:
            write(markdown, as_markdown(*results))
    except OSError as error:
        results = [*results, Unscored.of("shiphold", error)]
        raise
    finally:
        if junit:
            write(junit, as_junit(*results, fail_on=fail_on))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
