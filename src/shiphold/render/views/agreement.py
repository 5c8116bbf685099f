"""How well the suite agrees with people."""

from shiphold.render.sheet import (
    UNKNOWN,
    Grid,
    Panel,
    Row,
    Sheet,
    Statement,
    number_cell,
    rate_cell,
)
from shiphold.trust.people.agreement import CategoryAgreement, Difference, Measured
from shiphold.trust.people.figures import Pair, Rates, Yield
from shiphold.wording import count, percent

_MOST_DIFFERENCES = 20
_SAID = {True: "pass", False: "fail", None: "no verdict"}
_RATES = ("catch rate", "caught", "clean pass rate", "passed")


def sheet(found: Measured) -> Sheet:
    panels = [
        Panel(None, [*_standing(found), *map(Statement, found.notes)]),
        overall(found),
        Panel("Categories", _categories(found) if found.labelled else []),
        *of_labelling(found),
        Panel("Where the suite is wrong, on dev", _differences(found)),
    ]
    facts = f"agreement on {count(found.labelled, 'labelled trial')}"
    return Sheet(found.suite, facts, [panel for panel in panels if panel.blocks])


def of_labelling(found: Measured) -> list[Panel]:
    pairs = _grid(("", "trials", "agreed", "κ"), *map(_pair, found.labellers))
    return [Panel("Between labellers", pairs), Panel("Ways of choosing trials", _yields(found))]


def _standing(found: Measured) -> list[Statement]:
    if found.validated:
        done = sum(row.validated for row in found.categories)
        also = f", as {done} of {len(found.categories)} categories do" if found.categories else ""
        return [Statement(f"the suite clears its floors{also}", "VALIDATED", "good")]
    *others, last = (shortfall.message for shortfall in found.shortfalls)
    return [
        *(Statement(message, "PROVISIONAL", "open") for message in others),
        Statement(last, "PROVISIONAL", "open", found.next),
    ]


def _grid(header: Row, *rows: Row, caption: str | None = None) -> list[Grid]:
    return [Grid([header, *rows], caption)] if rows else []


def _cells(rates: Rates) -> Row:
    return (
        *(rate_cell(rates.catch_rate), f"{rates.caught}/{rates.people_failed}"),
        *(rate_cell(rates.clean_pass_rate), f"{rates.cleared}/{rates.people_passed}"),
    )


def overall(found: Measured) -> Panel:
    floors = found.floors
    grid = Grid(
        [("", *_RATES), ("dev", *_cells(found.dev)), ("holdout", *_cells(found.holdout))],
        f"Of the trials that people fail, the suite must catch {percent(floors.min_catch_rate)} on "
        f"dev. Of those that they pass, it must pass {percent(floors.min_clean_pass_rate)}.",
    )
    return Panel("The suite against people", [grid] if found.labelled else [])


def _categories(found: Measured) -> list[Grid | Statement]:
    grid = _grid(("", "set", *_RATES, ""), *(r for c in found.categories for r in _category(c)))
    why = ((c.category, "; ".join(s.message for s in c.shortfalls)) for c in found.categories)
    return [*grid, *(Statement(f"{name}: {lacks}") for name, lacks in why if lacks)]


def _category(row: CategoryAgreement) -> list[Row]:
    dev = (row.category, "dev", *_cells(row.dev), "validated" if row.validated else "provisional")
    has_holdout = row.holdout.people_failed + row.holdout.people_passed
    return [dev, ("", "holdout", *_cells(row.holdout), "")] if has_holdout else [dev]


def _pair(pair: Pair) -> Row:
    names = " and ".join(pair.labellers)
    return names, str(pair.trials), rate_cell(pair.agreed), number_cell(pair.kappa, ".2f")


def _yields(found: Measured) -> list[Grid]:
    header = ("", "trials", "people fail", "× random", "suite is wrong", "in the rates")
    return _grid(header, *map(_yield, found.yields))


def _yield(way: Yield) -> Row:
    lift = UNKNOWN if way.times_random is None else f"{way.times_random:.1f}"
    found = rate_cell(way.failures), lift, rate_cell(way.suite_errors)
    return way.chosen_by, str(way.trials), *found, "yes" if way.in_rates else "no"


def _differences(found: Measured) -> list[Grid]:
    rows = map(_difference, found.differences[:_MOST_DIFFERENCES])
    more = len(found.differences) - _MOST_DIFFERENCES
    caption = f"And {more:,} more, which --json lists." if more > 0 else None
    return _grid(("case", "trial", "people", "suite", "cause"), *rows, caption=caption)


def _difference(trial: Difference) -> Row:
    said = _SAID[trial.people_passed], _SAID[trial.suite_passed]
    return trial.case, trial.trial, *said, trial.cause or "none given"
