"""The commands that help to write a suite."""

import shlex
from pathlib import Path

import click

from shiphold.cli.drafting import changes_option
from shiphold.cli.output import PATH, json_option, reserve_stdout
from shiphold.errors import InputError
from shiphold.wording import count

_CI_CALLS = 400


@click.command()
@click.argument("folder", type=PATH, default=".")
@click.option(
    "--from",
    "exports",
    type=PATH,
    multiple=True,
    metavar="EXPORT",
    help="Draft the suite from these traces.",
)
@click.option(
    "--map", "pairs", multiple=True, metavar="FIELD=COLUMN", help="With --from: as for `import`."
)
@changes_option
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
    exports: tuple[Path, ...],
    pairs: tuple[str, ...],
    changes: tuple[str, ...],
    ci: bool,
    max_agent_calls: int | None,
    action: str | None,
    install: str | None,
    as_json: bool,
) -> None:
    """Start a suite, from scratch or from traces, or set up CI.

    The starter needs no key. FOLDER is by default the current one, and nothing is overwritten.
    """
    from shiphold.values import show

    if ci and exports:
        raise InputError("give --from first, and --ci once the suite names your own agent")
    if (pairs or changes) and not exports:
        raise InputError("--map and --changes go with --from")
    if ci:
        from shiphold.workflows import Sources, set_up_ci

        written, steps = set_up_ci(folder, max_agent_calls or _CI_CALLS, Sources(action, install))
    elif max_agent_calls or action or install:
        raise InputError("--max-agent-calls, --action and --install go with --ci")
    elif exports:
        written, steps = _draft_suite(folder, exports, pairs=pairs, changes=changes)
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


def _draft_suite(
    folder: Path, exports: tuple[Path, ...], **options: tuple[str, ...]
) -> tuple[list[Path], list[str]]:
    from shiphold.drafting.discovery import start_from
    from shiphold.render.views.discovery import page
    from shiphold.render.views.drafts import notes

    files, drafts = start_from(folder, exports, page, **options)
    click.echo("".join(f"{note.text}\n" for note in notes(drafts)), err=True)
    suite = shlex.quote(str(files[0]))
    if not drafts.added:
        return files, [f"shiphold cases draft {suite}, once what was left out is mended"]
    commands = [f"shiphold {command} {suite}" for command in ("cases screen", "run", "status")]
    return files, [f"Read {files[1]}.", *commands, "Then point `agent:` at your own."]


@click.command()
@click.argument("suite", type=PATH)
@json_option
def check(suite: Path, as_json: bool) -> None:
    """Find mistakes in a suite, without calling its agent."""
    from shiphold.gating.check import check_suite
    from shiphold.values import show

    stdout = reserve_stdout()
    found = check_suite(suite)
    baseline = f" (baseline: {found.baseline})" if found.baseline else ""
    size = f"{count(found.cases, 'case')}, {count(len(found.variants), 'variant')}{baseline}"
    use = "to run" if found.cases else "for shadow traffic only"
    click.echo(show(found) if as_json else f"{found.suite} is ready {use}: {size}.", file=stdout)


@click.command()
def schema() -> None:
    """Print the JSON Schema of a suite, for editors."""
    from shiphold.suite.starter import schema_text

    click.echo(schema_text(), nl=False)
