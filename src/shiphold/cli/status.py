"""The commands that say where things stand, and keep notes on it."""

from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet


@click.command()
@click.argument("suite", type=PATH, required=False)
@prints_sheet("status:sheet", page=True)
def status(suite: Path | None) -> object:
    """Say where a suite stands, and the one next step.

    No agent, judge or hook is called. Without a SUITE, it is the one that last ran in this
    folder. --html writes a checkpoint, with the activity since the last one.
    """
    from shiphold.overview.status import status_of

    return status_of(suite, is_checkpoint=bool(click.get_current_context().params["html"]))


@click.command()
@click.argument("text")
@click.option("--decision", is_flag=True, help="It records a decision.")
@click.option("--question", is_flag=True, help="It is a question, open until it is answered.")
@click.option("--answers", type=int, metavar="N", help="It answers the question with this number.")
@prints_sheet("status:note_sheet")
def note(text: str, decision: bool, question: bool, answers: int | None) -> object:
    """Add a note, a decision or a question to the activity log."""
    from shiphold.overview.notes import add_note

    if decision + question + (answers is not None) > 1:
        raise click.UsageError("choose one of --decision, --question and --answers")
    if answers is not None:
        return add_note(text, "answer", answers)
    return add_note(text, "decision" if decision else "question" if question else "note")
