"""The `shiphold` command. Each subcommand imports what it needs when it runs, to start fast."""

import gc
import io
import os
import sys
import threading
from pkgutil import resolve_name
from typing import NoReturn

import click

from shiphold import __version__
from shiphold.cli.activity import logged
from shiphold.errors import ShipholdError
from shiphold.wording import suggest

_EXIT_SECONDS = 3.0
_exit = os._exit
_ARGS = "shiphold.args"
_NO_MEMORY = (
    "out of memory or threads. Raise the limit, or carry a run on with --resume RUN and a lower "
    "--concurrency"
)
_SECTIONS = {
    "Start": {
        "init": "suites:init",
        "check": "suites:check",
        "plan": "planning:plan",
        "schema": "suites:schema",
    },
    "Decide": {
        "run": "running:run",
        "gate": "running:gate",
        "grade": "results:grade",
        "compare": "results:compare",
        "report": "results:report",
        "regrade": "results:regrade",
        "comment": "comment:comment",
        "action": "comment:action",
    },
    "Earn trust": {
        "import": "importing:import_",
        "cases": "cases:cases",
        "judge": "judges:judge",
        "review": "people:review",
        "agreement": "people:agreement",
        "status": "status:status",
        "note": "status:note",
    },
    "Release": {
        "validate": "release:validate",
        "promote": "release:promote",
        "rollback": "release:rollback",
        "history": "release:history",
        "drift": "release:drift",
    },
    "Watch": {
        "rollout": "rollout:rollout",
        "shadow": "shadow:shadow",
        "monitor": "shadow:monitor",
    },
}
_HOMES = {name: home for section in _SECTIONS.values() for name, home in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"shiphold.cli.{_HOMES[cmd_name]}") if cmd_name in _HOMES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, _HOMES))
        for title, names in _SECTIONS.items():
            rows = [
                (name.ljust(longest), command.get_short_help_str(formatter.width - 6 - longest))
                for name in names
                if (command := self.get_command(ctx, name)) and not command.hidden
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGS] = tuple(args)
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _HOMES and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"there is no command `{args[0]}`. {suggest(args[0], _HOMES)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with logged(ctx.meta[_ARGS]):
                return super().invoke(ctx)
        except (ShipholdError, OSError) as error:
            from shiphold.records.privacy.secrets import Secrets
            from shiphold.render.sheet_text import plain

            for line in Secrets().scrub_text(f"error: {error}").split("\n"):
                click.echo(plain(line), err=True)
            ctx.exit(error.exit_status if isinstance(error, ShipholdError) else 1)
        except MemoryError:
            click.echo(f"error: {_NO_MEMORY}", err=True)
            ctx.exit(1)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 ship or done, 1 shiphold failed, 2 bad input, 3 block, 4 hold.",
)
@click.version_option(__version__, prog_name="shiphold")
def cli() -> None:
    """Is the new version of your agent at least as good as today's? Ship, hold or block.

    To try it with no key, run `shiphold init` and then `shiphold gate suite.yaml`.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the console's code page is
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(100_000)  # at the default of 700, loading a large suite is mostly collecting
    _forbid_silent_success()
    try:
        cli(prog_name="shiphold")
    except SystemExit as ending:
        _leave_soon(ending.code if isinstance(ending.code, int) else 1)
        gc.freeze()  # spares the last collection, of memory that is about to go anyway
        raise


def _forbid_silent_success() -> None:
    """An agent that calls `os._exit(0)` would end the command with the status of a ship."""
    own = os.getpid()

    def leave(status: int) -> NoReturn:
        _exit(1 if os.getpid() == own else status)

    os._exit = leave


def _leave_soon(status: int) -> None:
    """Python waits at exit for an agent's own threads, and one of them may hang for ever."""
    timer = threading.Timer(_EXIT_SECONDS, _exit, [status])
    timer.daemon = True
    timer.start()
