"""The commands that write cases."""

from pathlib import Path
from typing import Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

_suite = click.argument("suite", type=PATH)
_size = click.option(
    "--size",
    type=click.IntRange(1, 10_000),
    metavar="N",
    default=100,
    show_default=True,
    help="How many cases.",
)
changes_option = click.option(
    "--changes",
    multiple=True,
    metavar="TOOL",
    help="A tool that changes things. Name them all.  [default: told by their names]",
)


@click.command()
@_suite
@_size
@changes_option
@prints_sheet("drafts:sheet")
def draft(suite: Path, **options: Any) -> object:
    """Draft cases from imported traces.

    Each category gets as many as any other. What was drafted before is left alone, even if it has
    been edited or deleted.
    """
    from shiphold.drafting.drafts import draft_cases

    return draft_cases(suite, **options)


@click.command()
@_suite
@click.option("--week", metavar="WEEK", help="2026-W14, or a day in it.  [default: the latest]")
@_size
@changes_option
@prints_sheet("drafts:sheet")
def weekly(suite: Path, **options: Any) -> object:
    """Add a sample of one week's traces to the replay set.

    The set is NAME.replay.yaml beside the suite, unless the suite has `layer: replay` itself.
    """
    from shiphold.drafting.weekly import draft_week

    return draft_week(suite, **options)


@click.command()
@_suite
@click.argument("ids", nargs=-1, metavar="[CASE]...")
@click.option(
    "--count",
    type=click.IntRange(1, 5),
    metavar="N",
    default=2,
    show_default=True,
    help="Variations of each case.",
)
@click.option(
    "--url", metavar="URL", help="Where the model is served.  [default: the suite's `judge`]"
)
@click.option("--model", metavar="ID", help="The model's exact id.")
@click.option(
    "--wire",
    type=click.Choice(["openai-chat", "openai-responses", "anthropic-messages"]),
    help="The API that it speaks.",
)
@click.option("--api-key-env", metavar="NAME", help="The variable that holds its key.")
@prints_sheet("drafts:variations")
def vary(suite: Path, ids: tuple[str, ...], count: int, **endpoint: str | None) -> object:
    """Have a model say cases in other words. They count once they are accepted.

    CASE is an id or a pattern. Without one, every case is varied.
    """
    from shiphold.drafting.variations import vary_cases

    return vary_cases(suite, ids, count, **endpoint)
