"""Prints the tables of docs/verdicts.md: python -m benchmarks.verdicts [calls] [promise]"""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

from benchmarks.verdicts import scenarios
from benchmarks.verdicts.measure import measure


def calls_table(pool: Executor, runs: int) -> Iterator[list[str]]:
    yield [
        "Suite",
        "Fixed design",
        *(name.capitalize() for name in scenarios.reference("noisy-50")),
    ]
    for suite, fixed in scenarios.FIXED_CALLS.items():
        same, margin, *bad = pool.map(
            partial(measure, runs=runs), scenarios.reference(suite).values()
        )
        ships = [f"{rates.calls:,.0f}; ships {rates.ship:.1%}" for rates in (same, margin)]
        blocks = [f"{rates.calls:,.0f}; blocks {rates.block:.1%}" for rates in bad]
        yield [suite, f"{fixed:,}", f"{ships[0]}, blocks {same.block:.1%}", ships[1], *blocks]


def promise_table(pool: Executor, runs: int) -> Iterator[list[str]]:
    yield [
        "Suite",
        "Unchanged: blocked",
        "Unchanged: shipped",
        "5 points worse: shipped",
        "Interval covers",
    ]
    for name, pair in scenarios.promise().items():
        same, worse = pool.map(partial(measure, runs=runs), pair)
        shares = same.block, same.ship, worse.ship, min(same.covered, worse.covered)
        yield [name, *(f"{share:.1%}" for share in shares)]


TABLES = {"calls": calls_table, "promise": promise_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="default: both")
    parser.add_argument("--runs", type=int, default=1500, help="simulated gates for each figure")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in arguments.tables or TABLES:
            for number, row in enumerate(TABLES[name](pool, arguments.runs)):
                rule = "\n|" + " --- |" * len(row) if number == 0 else ""
                print(f"| {' | '.join(row)} |{rule}", flush=True)
            print()


if __name__ == "__main__":
    main()
