"""Labels from a file: each row is matched to one trial, and all are added or none."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from shiphold.errors import InputError
from shiphold.importers.trial_labels import PLACE, TrialLabel, read_trial_labels
from shiphold.records.evidence.labels import Label
from shiphold.records.ledger import locked
from shiphold.trust.people.opinions import IMPORTED, RANDOM
from shiphold.trust.people.queue import new_label
from shiphold.trust.people.review import Review, person
from shiphold.trust.people.trials import Sighting
from shiphold.wording import clip, some, suggest


def import_labels(review: Review, path: Path) -> int:
    """The number of labels added. A row that was imported under today's rules adds nothing."""
    labels = _labels(review, read_trial_labels(path))
    review.pool.copies.keep([review.trial(label.trial) for label in labels])
    with locked(review.ledgers.labels.path):
        opinions = review.book().opinions
        known = {_gist(label) for said in opinions.values() for label in said.labels.values()}
        if new := [label for label in labels if _gist(label) not in known]:
            review.ledgers.labels.append(*new)
    return len(new)


def _gist(label: Label) -> tuple[object, ...]:
    return label.trial, label.labeller, label.passed, label.note, label.chosen_by, label.standard


def _labels(review: Review, rows: Sequence[TrialLabel]) -> list[Label]:
    by_case = defaultdict(list)
    for seen in review.pool.sightings:
        by_case[seen.attempt.case].append(seen)
    labels: dict[tuple[str, str], Label] = {}
    for row in rows:
        try:
            label = _label(review, row, by_case[row.case])
        except InputError as error:
            raise row.refuse(str(error)) from None
        if labels.setdefault((label.trial, label.labeller), label).passed != label.passed:
            message = f"`{label.labeller}` gave the same answer to this case another label above"
            raise row.refuse(f"{message}. Keep one")
    return list(labels.values())


def _label(review: Review, row: TrialLabel, of_case: Sequence[Sighting]) -> Label:
    if not row.trial_id and row.case not in review.cases:
        raise InputError(
            f"there is no case `{clip(row.case, 60)}`. {suggest(row.case, review.cases)}"
        )
    kept = review.trial(row.trial_id or _only_match(row, of_case))
    way = IMPORTED if row.chosen_by in ("", RANDOM, IMPORTED) else f"{IMPORTED}:{row.chosen_by}"
    name = person(row.labeller)
    return new_label(review, kept, name, passed=row.passed, note=row.note, chosen_by=clip(way, 60))


def _only_match(row: TrialLabel, of_case: Sequence[Sighting]) -> str:
    matches = [seen for seen in of_case if row.place.items() <= _place(seen).items()]
    if not matches:
        where = "".join(f", {name} {clip(value, 60)}" for name, value in row.place.items())
        raise InputError(
            f"no run here has an answer to case {row.case}{where}. Trials count from 0, and one "
            "that did not finish has nothing to label. Name the run, or remove the row"
        )
    if len(ids := {seen.id for seen in matches}) > 1:
        apart = [f"`{name}`" for name in PLACE if len({_place(seen)[name] for seen in matches}) > 1]
        raise InputError(
            f"case {row.case} has {len(ids)} different answers that fit this row. "
            f"Say which with {some(apart) or 'one RUN'}"
        )
    return ids.pop()


def _place(seen: Sighting) -> dict[str, str]:
    return {"run": seen.run.name, "variant": seen.attempt.variant, "trial": str(seen.attempt.trial)}
