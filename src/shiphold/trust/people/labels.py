"""Takes people's labels on trials, from the review page or from a file."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.table import column_name
from shiphold.importers.labels import JUDGE, LabelRow, read_labels
from shiphold.records.evidence.labels import KeptTrial, Label
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.trust.people.opinions import IMPORTED, RANDOM, WARM_UP
from shiphold.trust.people.queue import Pick
from shiphold.trust.people.review import Review, person
from shiphold.trust.people.trials import Sighting
from shiphold.wording import clip, some, suggest

_PLACE = ("run", "variant", "trial")


class Answer(Struct, frozen=True):
    """The settled verdict, which follows a warm-up label."""

    passed: bool
    notes: list[str]


def add_label(
    review: Review, pick: Pick, labeller: str, *, passed: bool, note: str
) -> Answer | None:
    """The trial's copy and then the label are on the disk when this returns."""
    kept = review.trial(pick.trial)
    label = _new_label(review, kept, pick, labeller, passed, note)
    review.pool.copies.keep({pick.trial: kept})
    review.ledgers.labels.append(label)
    return _settled_answer(review, pick.trial) if pick.chosen_by == WARM_UP else None


def import_labels(review: Review, path: Path) -> int:
    """Add all the file's labels or none. One that was added under today's rules is not new."""
    rows = read_labels(path, (), ("labeller", "note", "chosen_by", *_PLACE), ("case", "trial_id"))
    if not (rows := [row for row in rows if row.label is not None]):
        raise InputError("the file has no labels. Fill in `label`: pass or fail", path)
    ids = _trial_ids(review, rows)
    records = review.pool.find(ids)
    labels: dict[tuple[str, str], Label] = {}
    for row, id in zip(rows, ids, strict=True):
        try:
            label = _imported(review, row, id, review.current(records.get(id)))
        except InputError as error:
            raise row.refuse(str(error)) from None
        if labels.setdefault((id, label.labeller), label).passed != label.passed:
            message = f"`{label.labeller}` gave the same answer to this case another label above"
            raise row.refuse(f"{message}. Keep one")
    review.pool.copies.keep(records)
    with locked(review.ledgers.labels.path):
        opinions = review.book().opinions
        known = {_gist(label) for said in opinions.values() for label in said.labels.values()}
        if new := [label for label in labels.values() if _gist(label) not in known]:
            review.ledgers.labels.append(*new)
    return len(new)


def _new_label(
    review: Review, kept: KeptTrial, pick: Pick, labeller: str, passed: bool, note: str
) -> Label:
    return Label(
        trial=pick.trial,
        case=kept.transcript.case,
        input=kept.input,
        origin=kept.origin,
        labeller=labeller,
        passed=passed,
        note=review.fit_to_commit(note),
        chosen_by=pick.chosen_by,
        standard=review.standard_of(kept.transcript.case),
        at=now(),
    )


def _settled_answer(review: Review, trial: str) -> Answer | None:
    said = review.book().opinions.get(trial)
    if said is None or said.passed is None or not said.is_settled:
        return None
    lines = [said.ruling] if said.ruling else said.labels.values()
    return Answer(said.passed, [line.note for line in lines if line.note])


def _gist(label: Label) -> tuple[object, ...]:
    return label.trial, label.labeller, label.passed, label.note, label.chosen_by, label.standard


def _imported(review: Review, row: LabelRow, id: str, kept: KeptTrial) -> Label:
    if row.label not in (0, 1):
        raise InputError("`label` must be pass or fail (or yes or no, true or false, 1 or 0)")
    if row.kind == JUDGE:
        raise InputError("this is a judge's label, and the suite is held to people. Remove the row")
    if "labeller" in row.batch.columns and not row.labeller:
        raise InputError("`labeller` is empty. Fill it in on every row")
    word = column_name(row["chosen_by"])
    pick = Pick(id, IMPORTED if word in ("", RANDOM, IMPORTED) else clip(f"{IMPORTED}:{word}", 60))
    labeller = person(row.labeller or IMPORTED)
    return _new_label(review, kept, pick, labeller, bool(row.label), row["note"])


def _trial_ids(review: Review, rows: Sequence[LabelRow]) -> list[str]:
    by_case = defaultdict(list)
    for seen in review.pool.sightings:
        by_case[normalize("NFC", seen.attempt.case)].append(seen)
    return [row["trial_id"] or _only_match(review, row, by_case[row["case"]]) for row in rows]


def _only_match(review: Review, row: LabelRow, of_case: Sequence[Sighting]) -> str:
    if not (case := row["case"]):
        raise row.refuse("this row names no trial. Give its `case`, or its `trial_id`")
    if not of_case and case not in review.cases:
        raise row.refuse(f"there is no case `{clip(case, 60)}`. {suggest(case, review.cases)}")
    place = {name: row[name] for name in _PLACE if row[name]}
    if "trial" in place:
        place["trial"] = place["trial"].removesuffix(".0")  # as pandas writes a column with gaps
    if not (matches := [seen for seen in of_case if place.items() <= _place(seen).items()]):
        where = "".join(f", {name} {clip(value, 60)}" for name, value in place.items())
        raise row.refuse(
            f"no run here has an answer to case {case}{where}. Trials count from 0, and one "
            "that did not finish has nothing to label. Name the run, or remove the row"
        )
    if len(ids := {seen.id for seen in matches}) > 1:
        apart = [f"`{name}`" for name in _PLACE if len({_place(s)[name] for s in matches}) > 1]
        raise row.refuse(
            f"case {case} has {len(ids)} different answers that fit this row. "
            f"Say which with {some(apart) or 'one RUN'}"
        )
    return ids.pop()


def _place(seen: Sighting) -> dict[str, str]:
    return {"run": seen.run.name, "variant": seen.attempt.variant, "trial": str(seen.attempt.trial)}
