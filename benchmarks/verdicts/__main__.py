"""Prints the tables of docs/benchmarks.md on verdicts."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import click

from benchmarks.verdicts import scenarios
from benchmarks.verdicts.measure import Rates, measure

Table = Iterator[list[str]]


def calls_table(pool: Executor, runs: int) -> Table:
    changes = list(scenarios.reference("noisy-50"))
    yield ["Suite", "Fixed design", *map(str.capitalize, changes)]
    for suite, fixed in scenarios.FIXED_CALLS.items():
        found = pool.map(partial(_measure_reference, suite, runs), changes)
        cells = (f"{r.calls:,.0f} ({r.ship:.1%} / {r.block:.1%})" for r in found)
        yield [suite, f"{fixed:,}", *cells]


def promise_table(pairs: Callable[[], dict], pool: Executor, runs: int) -> Table:
    yield [
        "Suite",
        "Unchanged: blocks",
        "Unchanged: ships",
        "At the line: ships",
        "Interval covers",
    ]
    found = pool.map(partial(_measure_pair, pairs, runs), pairs())
    for name, (same, worse) in zip(pairs(), found, strict=True):
        shares = same.block, same.ship, worse.ship, min(same.covered, worse.covered)
        yield [name, *(f"{share:.1%}" for share in shares)]


def judges_table(pool: Executor, runs: int) -> Table:
    unchanged = ("Unchanged: blocks", "Unchanged: ships", "Unchanged: calls")
    yield ["TPR/TNR", *unchanged, "5 points worse: ships", "Corrected rate covers"]
    found = pool.map(partial(_measure_pair, scenarios.judged, runs), scenarios.judged())
    for name, (same, worse) in zip(scenarios.judged(), found, strict=True):
        shares = same.block, same.ship, worse.ship, min(same.covered, worse.covered)
        cells = [f"{share:.1%}" for share in shares]
        yield [name, *cells[:2], f"{same.calls:,.0f}", *cells[2:]]


def _measure_reference(suite: str, runs: int, change: str) -> Rates:
    return measure(scenarios.reference(suite)[change], runs)


def _measure_pair(pairs: Callable[[], dict], runs: int, name: str) -> list[Rates]:
    return [measure(scenario, runs) for scenario in pairs()[name]]


TABLES = {
    "calls": calls_table,
    "promise": partial(promise_table, scenarios.promise),
    "options": partial(promise_table, scenarios.options),
    "judges": judges_table,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TABLES)))
@click.option("--runs", default=500, help="Simulated gates behind each figure.")
def main(names: tuple[str, ...], runs: int) -> None:
    """Simulate these tables, or all of them."""
    with ProcessPoolExecutor() as pool:
        for name in names or TABLES:
            for number, row in enumerate(TABLES[name](pool, runs)):
                rule = "\n|" + " --- |" * len(row) if number == 0 else ""
                print(f"| {' | '.join(row)} |{rule}", flush=True)
            print()


if __name__ == "__main__":
    main()
