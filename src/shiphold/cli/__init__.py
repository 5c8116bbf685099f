"""The `shiphold` command. Each subcommand imports what it needs when it runs, to start fast."""

import gc
import io
import os
import sys
import threading
from typing import NoReturn

import click

from shiphold import __version__
from shiphold.cli import commenting, grading, judging, planning, running, starting
from shiphold.errors import ShipholdError

_EXIT_SECONDS = 3.0
_exit = os._exit


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (ShipholdError, OSError) as error:
            from shiphold.records.secrets import Secrets

            click.echo(Secrets().scrub_text(f"error: {error}"), err=True)
            ctx.exit(error.exit_status if isinstance(error, ShipholdError) else 1)


@click.group(
    cls=_Commands,
    commands=[
        starting.init,
        starting.check,
        planning.plan,
        running.run,
        running.gate,
        grading.grade,
        judging.compare,
        judging.report,
        judging.regrade,
        commenting.comment,
        commenting.action,
        starting.schema,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 ship or done, 1 shiphold failed, 2 bad input, 3 block, 4 hold.",
)
@click.version_option(__version__, prog_name="shiphold")
def cli() -> None:
    """Is the new version of your agent at least as good as today's? Ship, hold or block."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the console's code page is
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(20_000)  # at the default of 700, loading a large suite is mostly collecting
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
