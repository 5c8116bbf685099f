"""Prints the timings as a Markdown table."""

import compileall

import click

import shiphold
from benchmarks.speed.contenders import CONTENDERS, FLOOR, PEER, SHIPHOLD, Contender
from benchmarks.speed.timing import Timing, race, simulated_model
from benchmarks.speed.workloads import WORKLOADS, Workload

COLUMNS = [
    "Workload",
    "Trials",
    *(contender.name for contender in CONTENDERS),
    "pydantic-evals / shiphold",
    "shiphold / floor",
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--runs", type=click.IntRange(min=1), default=5, help="Timed runs of each contender.")
@click.option("--scale", type=click.FloatRange(min=0), default=1.0, help="Multiplies the cases.")
def main(names: tuple[str, ...], runs: int, scale: float) -> None:
    """Time whole processes on these workloads, or on all of them. Needs Linux."""
    compileall.compile_dir(shiphold.__path__[0], quiet=1)  # as installing the peer did for it
    print(f"Wall seconds (median of {runs}) and peak resident memory.\n")
    _print_row(COLUMNS)
    _print_row(["---", *["---:"] * (len(COLUMNS) - 1)])
    with simulated_model() as url:
        for name in names or WORKLOADS:
            workload = WORKLOADS[name].scaled(scale)
            _print_row(_cells(workload, race(workload, runs, url)))


def _cells(workload: Workload, timings: dict[Contender, Timing]) -> list[str]:
    return [
        workload.title,
        f"{workload.trials:,}",
        *map(str, timings.values()),
        f"{timings[PEER].seconds / timings[SHIPHOLD].seconds:.2f}×",
        f"{timings[SHIPHOLD].seconds / timings[FLOOR].seconds:.2f}×",
    ]


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
