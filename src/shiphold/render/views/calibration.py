"""What judges are worth, on a suite's labels or in a bare table."""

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
from shiphold.trust.judges.calibration import SuiteCalibration, Worth
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.label_file import Intake
from shiphold.trust.judges.rates import Rates
from shiphold.trust.judges.sample import Sample
from shiphold.trust.judges.table import Orders, TableCalibration
from shiphold.trust.judges.validity import MIN_LABELS, MIN_OF_EACH_KIND, USABLE_LABELS, Validity
from shiphold.values import as_text
from shiphold.wording import clip, count, dollars, percent, quantity, some

_MOST_MISTAKES = 5
_MOST_IN_DETAIL = 3


def sheet(found: SuiteCalibration | TableCalibration) -> Sheet:
    if isinstance(found, TableCalibration):
        return _table_sheet(found)
    panels = [
        Panel(f"{name}, version {worth.judge.version}", list(_judge(worth, found.next[name])))
        for name, worth in found.judges.items()
    ]
    notes = [*_intake(found.imported), *_orphans(found.orphaned_labels)]
    return Sheet(found.suite, count(len(found.judges), "judge"), [Panel(None, notes), *panels])


def _intake(intake: Intake | None) -> Iterator[Statement]:
    if intake:
        yield Statement(f"Read {count(intake.rows, 'row')}: {count(intake.new, 'new label')}.")
        for rows, why in ((intake.empty, "with no label"), (intake.by_models, "by a model")):
            if rows:
                yield Statement(f"Left out {count(rows, 'row')} {why}.")


def _orphans(labels: dict[str, int]) -> Iterator[Statement]:
    for name, lines in labels.items():
        yield Statement(
            f"No check is named `{name}`, which has {count(lines, 'label')}. "
            "To use them, give the check that `name`."
        )


def _judge(worth: Worth, step: str) -> Iterator[Block]:
    if worth.outages:
        yield from first_error(worth)
        text = f"{sentences(worth.shortfalls)} Nothing was stored. The other verdicts are cached."
        yield Statement(text, "NOT MEASURED", "open", step)
        return
    if worth.labels:
        yield from _details(worth)
        yield Statement(_backend(worth))
        yield _mistakes(worth)
    yield from _among_people(worth.people)
    yield from first_error(worth)
    if worth.threshold_only:
        yield Statement(f"{count(worth.threshold_only, 'more label')} served only the threshold.")
    if worth.outdated_labels:
        left_out = count(worth.outdated_labels, "label")
        yield Statement(f"Left out {left_out} without a part that the judge now sees.")
    yield _standing(worth, step)


def _mistakes(worth: Worth) -> Grid:
    rows = [
        (
            "pass" if each.people_passed else "fail",
            clip(as_text(each.parts.output or each.parts), 40),
            clip(each.rationale or "(an error)", 50),
        )
        for each in list(worth.mistakes.values())[:_MOST_MISTAKES]
    ]
    caption = f"Wrong on {count(len(worth.mistakes), 'dev item')}. --json has them in full."
    return Grid([("people said", "of", "the judge's reason"), *rows], caption)


def _backend(worth: Worth) -> str:
    models = ", ".join(worth.models) or worth.judge.model
    spent = f" for {dollars(worth.spent_usd)}" if worth.spent_usd else ""
    return (
        f"Backend: {', '.join(filter(None, [worth.judge.backend, models]))}. "
        f"Cost per judgement: {quantity('cost_usd', worth.cost_per_judgement_usd)}. "
        f"{count(worth.calls, 'call')} now{spent}."
    )


def first_error(worth: Worth, lead: str = "The first error") -> Iterator[Statement]:
    if worth.first_error:
        yield Statement(f"{lead}: {clip(worth.first_error, 300)}")


def _standing(worth: Worth, step: str) -> Statement:
    if not worth.counts:
        return Statement(sentences(worth.shortfalls), "DOES NOT COUNT", "open", step)
    floors = f"{percent(worth.floors.min_tpr)} and {percent(worth.floors.min_tnr)}"
    more = f" With {USABLE_LABELS} to 200 labels, it would narrow the gate's margin less."
    text = f"It clears its floors of {floors}, in past runs too." + more * (
        worth.labels < USABLE_LABELS
    )
    return Statement(text, "COUNTS", "good", step)


def sample_sheet(sample: Sample) -> Sheet:
    rows = [("category", "items"), *((name, f"{n:,}") for name, n in sample.categories.items())]
    advice = Statement(
        f"Write pass or fail under `label` in {sample.file}, from the top down. A judge needs "
        f"{MIN_LABELS} labels, with {MIN_OF_EACH_KIND} of each kind.",
        next=sample.next,
    )
    facts = f"{count(sample.items, 'item')} from {count(sample.cases, 'case')}"
    return Sheet(sample.judge, facts, [Panel(None, [Grid(rows), advice])])


def _table_sheet(table: TableCalibration) -> Sheet:
    facts = f"{count(table.people.items, 'item')}, {count(len(table.judges), 'judge')}"
    if len(table.judges) <= _MOST_IN_DETAIL:
        panels = [
            Panel(name, [*_details(v), *_table_standing(v)]) for name, v in table.judges.items()
        ]
    else:
        panels = [
            Panel(None, [_rates_grid(table.judges, "For one judge in full, add --judge NAME.")])
        ]
    if table.orders:
        panels.append(Panel("Both orders", [_orders(table.orders)]))
    return Sheet(table.file, facts, [*panels, Panel(None, list(_notes(table)))])


def _table_standing(found: Validity) -> Iterator[Statement]:
    if found.disagreements:
        yield Statement(f"Wrong on these dev items: {some(found.disagreements)}")
    if found.counts:
        yield Statement("These figures clear the default floors.", "CLEARS", "good")
    elif found.confusion:
        yield Statement(sentences(found.shortfalls), "FALLS SHORT", "open")


def _orders(judges: Mapping[str, Orders]) -> Grid:
    rows = [(n, f"{o.items:,}", *map(rate_cell, (o.ab, o.ba, o.same))) for n, o in judges.items()]
    return Grid([("", "items", "accuracy, ab", "accuracy, ba", "same in both"), *rows])


def _notes(table: TableCalibration) -> Iterator[Block]:
    yield from _among_people(table.people)
    if table.kind == "choices" and table.positive:
        yield Statement(f"The labels are choices. TPR is about `{table.positive}`.")
    if table.kind == "scores" and not table.positive:
        yield Statement("The labels are scores. For TPR and TNR, add --pass-at SCORE.")
    if gaps := [f"{name} ({items:,})" for name, items in table.unjudged.items()]:
        yield Statement(f"Items for which a judge has no row are left out: {some(gaps, 3)}.")


def _rates_grid(rates: Mapping[str, Rates], caption: str | None = None) -> Grid:
    header = ("", "labels", "TPR", "TNR", "κ", "accuracy", "errors")
    return filled([header, *(_row(name, each) for name, each in rates.items())], caption)


def filled(rows: list[Row], caption: str | None = None) -> Grid:
    """A grid without the columns that say nothing."""
    kept = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"", UNKNOWN}]
    return Grid(list(zip(*kept, strict=True)), caption)


def _row(name: str, rates: Rates) -> Row:
    return (
        name,
        f"{rates.labels:,}",
        rate_cell(rates.tpr),
        rate_cell(rates.tnr),
        number_cell(rates.kappa, ".3f"),
        rate_cell(rates.accuracy) if rates.accuracy else "",
        f"{rates.errors:,}" if rates.errors else "",
    )


def _details(found: Validity) -> Iterator[Block]:
    parts = {"all": found, "dev": found.dev, "holdout": found.holdout}
    parts |= {f"category {name}": rates for name, rates in found.categories.items()}
    yield _rates_grid(parts, "An error of the judge counts as wrong." if found.errors else None)
    yield _confusion(found)
    if figures := list(_figures(found)):
        yield Statement(", ".join(figures))


def _confusion(found: Validity) -> Grid:
    matrix = found.matrix or {}
    if not matrix and (c := found.confusion):
        matrix = {
            "pass": {"pass": c.pass_pass, "fail": c.pass_fail},
            "fail": {"pass": c.fail_pass, "fail": c.fail_fail},
        }
    answers = list(dict.fromkeys([*matrix, *(said for row in matrix.values() for said in row)]))
    rows = [
        (f"people: {truth}", *(f"{row.get(said, 0):,}" for said in answers))
        for truth, row in matrix.items()
    ]
    return Grid([("", *(f"judge: {said}" for said in answers)), *rows])


def _figures(found: Validity) -> Iterator[str]:
    if found.threshold is not None:
        yield f"Threshold {found.threshold:.3g} (the dev rates are from five folds)"
    for name, value in (("ECE", found.ece), ("Brier", found.brier), ("MAE", found.mae)):
        if value is not None:
            yield f"{name} {value:.3f}"


def _among_people(people: People) -> Iterator[Statement]:
    if people.shared:
        yield Statement(
            f"Several people labelled {count(people.shared, 'item')}, and were unanimous on "
            f"{rate_cell(people.unanimous)}. Left out for want of a majority: {people.disputed:,}."
        )


def sentences(shortfalls: tuple[str, ...]) -> str:
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in shortfalls)
