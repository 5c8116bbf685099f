"""The commands that help to write a suite."""

import shlex
from pathlib import Path

import click

from shiphold.cli.output import PATH, json_option, reserve_stdout
from shiphold.wording import count


@click.command()
@click.argument("folder", type=PATH, default=".")
@json_option
def init(folder: Path, as_json: bool) -> None:
    """Write a starter suite that needs no key."""
    from shiphold.suite.starter import write_starter
    from shiphold.values import show

    written = [str(file) for file in write_starter(folder)]
    text = (
        f"Wrote {', '.join(written)}.\n\n"
        f"Next: shiphold gate {shlex.quote(written[0])}\n"
        "Then point `agent:` at your own, and write your own cases."
    )
    click.echo(show({"files": written}) if as_json else text)


@click.command()
@click.argument("suite", type=PATH)
@json_option
def check(suite: Path, as_json: bool) -> None:
    """Validate a suite without calling its agent."""
    from shiphold.gating.check import check_suite
    from shiphold.values import show

    stdout = reserve_stdout()
    found = check_suite(suite)
    baseline = f" (baseline: {found.baseline})" if found.baseline else ""
    size = f"{count(found.cases, 'case')}, {count(len(found.variants), 'variant')}{baseline}"
    click.echo(show(found) if as_json else f"{found.suite} is ready to run: {size}.", file=stdout)


@click.command()
def schema() -> None:
    """Print the JSON Schema of a suite, for editors."""
    from shiphold.suite.editor import schema_text

    click.echo(schema_text(), nl=False)
