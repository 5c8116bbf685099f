"""The options and the ending that every command with a scorecard shares."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from shiphold.errors import ShipholdError

if TYPE_CHECKING:
    from shiphold.gating.scorecards import FailOn, Result, Scorecards
    from shiphold.scorecard.model import Scorecard

_INPUTS = {".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".eval", ".py"}


class _ReportFile(click.Path):
    """Or `status --html suite.yaml`, with the option taken for a flag, would replace the suite."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if Path(value).suffix.lower() in _INPUTS:
            message = f"{value} looks like an input, and would be replaced. Name the file to write"
            self.fail(message, param, ctx)
        return super().convert(value, param, ctx)


PATH = click.Path(path_type=Path, readable=False)
_FILE = _ReportFile(path_type=Path, dir_okay=False, writable=True)
OUT_HELP = "Write the run here.  [default: .shiphold/runs/<id>]"
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")
html_option = click.option("--html", type=_FILE, help="Also write the result to this file as HTML.")


def prints_scorecard(command: Callable[..., "Scorecard | Scorecards"]) -> Callable[..., None]:
    """Make a command of a function that returns a scorecard, or several."""

    @json_option
    @html_option
    @click.option(
        "--html-no-text",
        is_flag=True,
        help="Leave inputs, outputs and failure details out of the HTML, for sharing.",
    )
    @click.option("--markdown", type=_FILE, help="Also write the result to this file as Markdown.")
    @click.option("--junit", type=_FILE, help="Also write the result to this file as JUnit XML.")
    @click.option(
        "--fail-on",
        type=click.Choice(["hold", "block"]),
        default="hold",
        show_default=True,
        help="With `block`, an undecided hold exits 0. An unmeasured one never does.",
    )
    @wraps(command)
    def finish(
        as_json: bool,
        html: Path | None,
        html_no_text: bool,
        markdown: Path | None,
        junit: Path | None,
        fail_on: "FailOn",
        **options: Any,
    ) -> None:
        from shiphold.gating.scorecards import Scorecards, Unscored

        def write(results: Sequence["Result"]) -> None:
            if html or markdown or junit:
                from shiphold.render.files import write_reports

                write_reports(results, markdown, junit, fail_on, html, not html_no_text)

        if html_no_text and not html:
            raise click.UsageError("--html-no-text applies to the page only. Add --html FILE")
        stdout = reserve_stdout()
        try:
            result = command(**options)
        except (ShipholdError, OSError) as error:  # or an earlier run's files would pass for ours
            with suppress(OSError):  # on a full disk, the first error says how to carry on
                write([Unscored.of("shiphold", error)])
            raise
        results = result.results if isinstance(result, Scorecards) else [result]
        click.echo(result.to_json() if as_json else _for_terminal(results, stdout), file=stdout)
        write(results)
        sys.exit(result.exit_status(fail_on))

    return finish


def reserve_stdout() -> TextIO:
    """Keep stdout for the result. Whatever the user's code prints goes to stderr from now on."""
    sys.stdout.flush()
    reserved = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    os.dup2(2, 1)
    return reserved


def _for_terminal(results: Sequence["Result"], stdout: TextIO) -> str:
    from shiphold.render import terminal

    return terminal.render(*results, width=width_of(stdout))


def width_of(stdout: TextIO) -> int | None:
    return (os.get_terminal_size(stdout.fileno()).columns or None) if stdout.isatty() else None
