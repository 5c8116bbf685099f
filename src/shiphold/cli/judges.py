"""The commands that measure judges."""

import math
from functools import partial
from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.pairwise import pairwise
from shiphold.cli.sheets import prints_sheet

_RUNS = click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
_JUDGE = click.option(
    "--judge", "name", metavar="NAME", help="Which judge, if the suite has several."
)
_items = partial(click.option, type=click.IntRange(1), metavar="N", default=100, show_default=True)
_A_BACKEND = "A file with another backend, written as the suite's `judge`."


@click.group(commands=[pairwise])
def judge() -> None:
    """Measure a judge against people before believing it."""


@judge.command()
@click.argument("suite", type=PATH)
@_RUNS
@click.option("--out", type=PATH, metavar="FILE", required=True, help="A new .csv or .jsonl file.")
@_JUDGE
@_items("--size", "items", help="How many items.")
@prints_sheet("calibration:sample_sheet")
def sample(suite: Path, runs: tuple[Path, ...], out: Path, name: str | None, items: int) -> object:
    """Write items from runs to a file, for a person to label."""
    from shiphold.trust.judges.sample import sample
    from shiphold.trust.runs import open_suite

    return sample(open_suite(suite, runs), runs, out, name, items)


@judge.command()
@click.argument("suite", type=PATH, required=False)
@click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="Labels to add to the suite's, or a table to measure.",
)
@click.option("--judge", "names", multiple=True, metavar="NAME", help="Only this judge.")
@click.option(
    "--labeller", metavar="NAME", help="With a suite: who labelled the rows that do not say."
)
@click.option(
    "--category", multiple=True, metavar="NAME", help="In a bare table: only this category."
)
@click.option(
    "--pass-at",
    type=float,
    metavar="SCORE",
    help="In a bare table of scores: the least that passes.",
)
@prints_sheet("calibration:sheet", page=True)
def calibrate(
    suite: Path | None,
    labels: Path | None,
    names: tuple[str, ...],
    labeller: str | None,
    category: tuple[str, ...],
    pass_at: float | None,
) -> object:
    """Say what a judge is worth on people's labels.

    With a SUITE, its judges grade the labelled items, and the result is stored for the gate.
    Without one, --labels is a bare table with the columns item, labeller and label.
    """
    from shiphold.trust.judges import calibration, table
    from shiphold.trust.runs import open_suite

    if pass_at is not None and not math.isfinite(pass_at):
        raise click.UsageError("--pass-at must be a number")
    if labeller and not (suite and labels):
        raise click.UsageError("--labeller goes with a SUITE and --labels")
    if suite and (category or pass_at is not None):
        raise click.UsageError("--category and --pass-at are for a bare table, without a SUITE")
    if suite and suite.suffix.lower() in (".csv", ".tsv", ".jsonl"):
        raise click.UsageError(f"that is no suite. Give it as --labels {suite}")
    if suite:
        return calibration.calibrate(open_suite(suite), names, labels, labeller)
    if not labels:
        raise click.UsageError("name a SUITE, or a table with --labels FILE")
    return table.calibrate_table(labels, judges=names, categories=category, pass_at=pass_at)


@judge.command()
@click.argument("suite", type=PATH)
@click.option(
    "--backend",
    "backends",
    type=PATH,
    metavar="FILE",
    multiple=True,
    required=True,
    help=_A_BACKEND,
)
@_JUDGE
@prints_sheet("judge_backends:comparison_sheet", page=True)
def compare(suite: Path, backends: tuple[Path, ...], name: str | None) -> object:
    """Name the cheapest backend that clears a judge's floors."""
    from shiphold.trust.judges.backends import compare_backends
    from shiphold.trust.runs import open_suite

    return compare_backends(open_suite(suite), name, backends)


@judge.command()
@click.argument("suite", type=PATH)
@_RUNS
@click.option("--backend", "backends", type=PATH, metavar="FILE", multiple=True, help=_A_BACKEND)
@_JUDGE
@_items("--sample", "items", help="Only N items.")
@click.option(
    "--repeats",
    type=click.IntRange(2, 25),
    metavar="N",
    default=3,
    show_default=True,
    help="How often to ask about each item.",
)
@prints_sheet("judge_backends:reliability_sheet", page=True)
def reliability(
    suite: Path,
    runs: tuple[Path, ...],
    backends: tuple[Path, ...],
    name: str | None,
    items: int,
    repeats: int,
) -> object:
    """Say how often a judge agrees with itself and other models."""
    from shiphold.trust.judges.backends import reliability
    from shiphold.trust.runs import open_suite

    return reliability(open_suite(suite, runs), name, backends, runs, repeats=repeats, most=items)
