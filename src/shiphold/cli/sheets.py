"""The options and the ending of every command whose result is no scorecard."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from shiphold.cli.output import html_option, json_option, reserve_stdout, width_of

Command = Callable[..., Any]


def prints_sheet(view: str, *, page: bool = False) -> Callable[[Command], Command]:
    """Make a command of a function that returns a struct, which may have an `exit_status()`.

    `view` is the `module:function` under `shiphold.render.views` that makes a sheet of it.
    """

    def decorate(command: Command) -> Command:
        @json_option
        @wraps(command)
        def finish(as_json: bool, html: Path | None = None, **options: Any) -> None:
            import msgspec

            from shiphold.render import sheet_text

            stdout = reserve_stdout()
            result = command(**options)
            sheet_of = resolve_name(f"shiphold.render.views.{view}")
            if as_json:
                click.echo(msgspec.json.format(msgspec.json.encode(result)).decode(), file=stdout)
            else:
                click.echo(sheet_text.render(sheet_of(result), width_of(stdout)), file=stdout)
            if html:
                from shiphold.render.files import write
                from shiphold.render.html import sheet_page

                write(html, sheet_page.render(sheet_of(result)))
            sys.exit(result.exit_status() if hasattr(result, "exit_status") else 0)

        return html_option(finish) if page else finish

    return decorate
