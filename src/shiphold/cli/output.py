"""The options and the ending that every command with a scorecard shares."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TextIO

import click

if TYPE_CHECKING:
    from shiphold.scorecard.model import Scorecard

PATH = click.Path(path_type=Path, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")


def prints_scorecard(command: Callable[..., "Scorecard"]) -> Callable[..., None]:
    """Make a command of a function that returns a scorecard."""

    @json_option
    @click.option(
        "--markdown",
        type=click.Path(path_type=Path, dir_okay=False, writable=True),
        help="Also write the result to this file as Markdown.",
    )
    @click.option(
        "--fail-on",
        type=click.Choice(["hold", "block"]),
        default="hold",
        help="With `block`, an undecided hold exits 0. An unmeasured one never does.",
    )
    @wraps(command)
    def finish(
        as_json: bool, markdown: Path | None, fail_on: Literal["hold", "block"], **options: Any
    ) -> None:
        stdout = reserve_stdout()
        card = command(**options)
        click.echo(card.to_json() if as_json else _for_terminal(card), file=stdout)
        if markdown is not None:
            _write_markdown(card, markdown)
        sys.exit(card.exit_status(fail_on))

    return finish


def reserve_stdout() -> TextIO:
    """Keep stdout for the result. Whatever the user's code prints goes to stderr from now on."""
    sys.stdout.flush()
    reserved = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    os.dup2(2, 1)
    return reserved


def _for_terminal(card: "Scorecard") -> str:
    from shiphold.render import terminal

    return terminal.render(card)


def _write_markdown(card: "Scorecard", path: Path) -> None:
    from shiphold.render import markdown

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(markdown.render(card), encoding="utf-8")
