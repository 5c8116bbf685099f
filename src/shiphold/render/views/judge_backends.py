"""One judge on several backends: which is the cheapest that counts, and how well they agree."""

from collections.abc import Iterator, Mapping

from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Grid,
    Panel,
    Row,
    Sheet,
    Statement,
    number_cell,
    rate_cell,
)
from shiphold.render.views.calibration import filled, first_error, sentences
from shiphold.trust.judges.backends import CURRENT, BackendComparison, Between, Levels, Reliability
from shiphold.trust.judges.calibration import Worth
from shiphold.wording import count, quantity, some

_FAMILIES = {True: "different", False: "the same", None: "unknown"}


def comparison_sheet(found: BackendComparison) -> Sheet:
    labels = count(found.backends[CURRENT].labels, "label")
    blocks = [*_validity(found.backends), *_contested(found), _choice(found)]
    facts = f"{labels}, {count(len(found.backends), 'backend')}"
    return Sheet(found.judge, facts, [Panel(None, blocks)])


def _validity(worths: Mapping[str, Worth]) -> Iterator[Block]:
    header = ("", "model", "TPR", "TNR", "κ", "errors", "a judgement", "counts")
    yield filled([header, *(_row(name, worth) for name, worth in worths.items())])
    for name, worth in worths.items():
        if worth.shortfalls:
            yield Statement(f"{name}: {sentences(worth.shortfalls)}")
        yield from first_error(worth, f"The first error of {name}")


def _row(name: str, worth: Worth) -> Row:
    return (
        name,
        worth.judge.model or "",
        rate_cell(worth.tpr),
        rate_cell(worth.tnr),
        number_cell(worth.kappa, ".3f"),
        f"{worth.errors:,}" if worth.errors else "",
        quantity("cost_usd", worth.cost_per_judgement_usd),
        "yes" if worth.counts else "no",
    )


def _contested(found: BackendComparison) -> Iterator[Statement]:
    if found.contested and found.mistakes_contested.value is not None:
        yield Statement(
            f"The backends differ on {count(found.contested, 'dev item')}, which hold "
            f"{rate_cell(found.mistakes_contested)} of the mistakes of {CURRENT}."
        )


def _choice(found: BackendComparison) -> Statement:
    counting = {name: worth for name, worth in found.backends.items() if worth.counts}
    unpriced = [name for name, worth in counting.items() if worth.cost_per_judgement_usd is None]
    doubt = f" The cost of {some(unpriced)} is unknown: add a `price`." if unpriced else ""
    if found.cheapest is None:
        text = "Several clear the floors." if counting else "No backend clears the floors."
        return Statement(text + doubt, "NO CHOICE", "open")
    change = "" if found.cheapest == CURRENT else " Make it the suite's `judge`."
    text = f"{found.cheapest} is the cheapest that clears the floors.{doubt}{change}"
    return Statement(text, "CHEAPEST", "good", found.next)


def reliability_sheet(found: Reliability) -> Sheet:
    worths = {name: each.validity for name, each in found.backends.items()}
    warning = Statement("A judge can be consistent and wrong. Only these rates make it count.")
    return Sheet(
        found.judge,
        f"{count(found.items, 'item')}, {count(found.repeats, 'repeat')} each",
        [
            Panel("Agreement between repeats", [_consistency(found)]),
            Panel("Agreement between backends", list(_between(found.between))),
            Panel("Validity, on people's labels", [*_validity(worths), warning]),
        ],
    )


def _consistency(found: Reliability) -> Grid:
    rows: list[Row] = [("", "all agree", "a majority", "none", "errors")]
    for name, each in found.backends.items():
        rows.append((name, *_cells(each.self_consistency), str(each.errors or "")))
    if len(found.backends) > 1:
        rows.append(("together", *_cells(found.together), UNKNOWN))
    return filled(rows)


def _cells(levels: Levels) -> Row:
    return tuple(map(rate_cell, (levels.all, levels.majority, levels.none)))


def _between(pairs: list[Between]) -> Iterator[Block]:
    rows = [
        (
            " and ".join(pair.backends),
            _FAMILIES[pair.cross_family],
            rate_cell(pair.same),
            number_cell(pair.kappa, ".3f"),
        )
        for pair in pairs
    ]
    yield Grid([("", "model families", "same verdict", "κ"), *rows])
    if not any(pair.cross_family for pair in pairs):
        yield Statement(
            "Agreement across model families is not measured. Add --backend FILE with a model "
            "of another family, and give each backend a `family` where its name does not tell."
        )
