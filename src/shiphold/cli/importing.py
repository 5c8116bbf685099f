"""The command that imports real traffic."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.trust.traffic.sweep import Sweep


@click.command("import")
@click.argument("exports", type=PATH, nargs=-1, metavar="[EXPORT]...")
@click.option(
    "--suite",
    type=PATH,
    metavar="SUITE",
    default="suite.yaml",
    show_default=True,
    help="Keep the traces for this suite, which need not exist yet.",
)
@click.option("--source", metavar="TEXT", help="Where the export came from, for the manifest.")
@click.option("--query", metavar="TEXT", help="The filter that made it, for the manifest.")
@click.option(
    "--format",
    metavar="NAME",
    help="otlp, langfuse, langsmith, chat or table.  [default: detected]",
)
@click.option(
    "--map",
    "pairs",
    multiple=True,
    metavar="FIELD=COLUMN",
    help="Read a field from this column, as in input=question.",
)
@prints_sheet("sweep:sheet", page=True)
def import_(exports: tuple[Path, ...], suite: Path, **options: Any) -> "Sweep":
    """Import traces, and show their cost, latency and errors.

    An EXPORT is a file or folder of OTLP JSON, Langfuse, LangSmith, chat transcripts, CSV or JSON
    Lines. With none, this shows all that has been imported.
    """
    from shiphold.trust.traffic.store import import_exports, sweep_imports

    if exports:
        return import_exports(suite, exports, **options)
    if any(options.values()):
        raise click.UsageError("name an EXPORT to import")
    return sweep_imports(suite)
