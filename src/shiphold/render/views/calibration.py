"""What judges are worth, and the file of items that comes before that."""

from collections.abc import Iterator

from shiphold.render.sheet import Block, Grid, Panel, Sheet, Statement
from shiphold.render.views import label_table
from shiphold.render.views.validity import among_people, details, sentences
from shiphold.trust.judges.calibrating import SuiteCalibration
from shiphold.trust.judges.label_files import Intake
from shiphold.trust.judges.label_table import TableCalibration
from shiphold.trust.judges.sampling import Sample
from shiphold.trust.judges.standing import MIN_LABELS, MIN_OF_EACH_KIND, USABLE_LABELS
from shiphold.trust.judges.worth import Worth
from shiphold.values import as_text
from shiphold.wording import clip, count, dollars, percent, quantity

_MOST_MISTAKES = 5


def sheet(found: SuiteCalibration | TableCalibration) -> Sheet:
    if isinstance(found, TableCalibration):
        return label_table.sheet(found)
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
    if worth.labels:
        yield from details(worth)
        yield Statement(_backend(worth))
        yield _mistakes(worth)
    yield from among_people(worth.people)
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
