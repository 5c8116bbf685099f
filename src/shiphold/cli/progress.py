"""Shows on stderr what a run may spend, and what it has spent."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from shiphold.gating.design import describe
from shiphold.records.manifest import Manifest
from shiphold.runner.runner import Runner
from shiphold.wording import count, dollars

_LOG_SECONDS = 30.0


@contextmanager
def show_progress(manifest: Manifest, runner: Runner) -> Iterator[None]:
    click.echo(describe(manifest), err=True)
    if manifest.command == "gate":
        _warn_of_hold(manifest, runner)
    with (_bar if sys.stderr.isatty() else _log)(runner):
        yield


def _warn_of_hold(manifest: Manifest, runner: Runner) -> None:
    from shiphold.planning.warning import hold_warning

    with suppress(Exception):  # it is only advice, and reads runs that may hold anything
        if warning := hold_warning(manifest, runner.rig):
            click.echo(f"warning: {warning}", err=True)


def _status(runner: Runner) -> str:
    budget = runner.budget
    cost = f", {dollars(budget.spent)}" if budget.priced else ""
    trials = f"{runner.trials_ended:,}/{runner.trials_planned:,} trials"
    return f"{trials}, {count(budget.calls, 'agent call')}{cost}"


@contextmanager
def _bar(runner: Runner) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def draw() -> Table:
        row = Table.grid(padding=(0, 2))
        bar = ProgressBar(max(1, runner.trials_planned), runner.trials_ended, width=30)
        row.add_row(bar, _status(runner))
        return row

    with Live(console=Console(stderr=True), get_renderable=draw, transient=True):
        yield


@contextmanager
def _log(runner: Runner) -> Iterator[None]:
    """A line now and then, so that a CI log shows life."""
    ended = threading.Event()

    def tell() -> None:
        while not ended.wait(_LOG_SECONDS):
            click.echo(_status(runner), err=True)

    threading.Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
