"""The commands that help to write a suite."""

import shlex
from pathlib import Path

import click

from shiphold.cli.output import PATH, json_option, reserve_stdout
from shiphold.errors import InputError
from shiphold.wording import count

_CI_CALLS = 400


@click.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--ci", is_flag=True, help="Write workflows for the suites in FOLDER, or a starter.")
@click.option(
    "--max-agent-calls",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"With --ci: what a suite may spend in a job.  [default: {_CI_CALLS}]",
)
@click.option("--action", metavar="OWNER/REPO@REF", help="With --ci: the Action, not a copy of it.")
@click.option("--install", metavar="PATH_OR_URL", help="With --ci: where pip finds shiphold.")
@json_option
def init(
    folder: Path,
    ci: bool,
    max_agent_calls: int | None,
    action: str | None,
    install: str | None,
    as_json: bool,
) -> None:
    """Write a starter suite that needs no key, or workflows that gate pull requests."""
    from shiphold.values import show

    if ci:
        from shiphold.cli.starting_ci import set_up

        written, steps = set_up(folder, max_agent_calls or _CI_CALLS, action, install)
    elif max_agent_calls or action or install:
        raise InputError("--max-agent-calls, --action and --install go with --ci")
    else:
        written, steps = _write_starter(folder)
    files = [str(file) for file in written]
    text = f"Wrote {', '.join(files)}.\n\nNext:" + "".join(f"\n  - {step}" for step in steps)
    click.echo(show({"files": files, "next": steps}) if as_json else text)


def _write_starter(folder: Path) -> tuple[list[Path], list[str]]:
    from shiphold.suite.starter import starter, write_new

    write_new(texts := starter(folder))
    gate = f"shiphold gate {shlex.quote(str(next(iter(texts))))}"
    return list(texts), [gate, "Then point `agent:` at your own, and write your own cases."]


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
