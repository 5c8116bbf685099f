"""Narrowing a suite to some of its cases."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from heapq import nsmallest

from msgspec import Struct, structs

from shiphold import values
from shiphold.errors import InputError
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import suggest


class Selection(Struct, frozen=True):
    """A case is chosen when it has one of the values of each kind that is given."""

    cases: tuple[str, ...] = ()
    """Ids, or patterns such as `refund-*`."""
    tags: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    sample: int | None = None
    """Keep at most this many of the cases that the rest chose."""


def select(suite: Suite, selection: Selection) -> Suite:
    chosen = suite.cases
    kinds: list[tuple[str, tuple[str, ...], Callable[[Case], Iterable[str]]]] = [
        ("id", selection.cases, lambda case: [str(case.id)]),
        ("tag", selection.tags, lambda case: case.tags),
        ("category", selection.categories, lambda case: filter(None, [case.category])),
    ]
    for kind, asked, labels_of in kinds:
        if asked:
            known = dict.fromkeys(label for case in suite.cases for label in labels_of(case))
            wanted = {label for value in asked for label in _matching(value, kind, known, suite)}
            chosen = tuple(case for case in chosen if not wanted.isdisjoint(labels_of(case)))
    if not chosen:
        asks = [f"the {kind} {' or '.join(asked)}" for kind, asked, _ in kinds if asked]
        raise InputError(f"no case has {' and '.join(asks)}. Leave one of these out", suite.path)
    if selection.sample is not None:
        chosen = _sample(chosen, selection.sample)
    return structs.replace(suite, cases=chosen)


def _sample(cases: tuple[Case, ...], size: int) -> tuple[Case, ...]:
    """Ranked by id alone, so that neither the size nor the other cases change the order."""
    if size < 1:
        raise InputError(f"--sample must be at least 1, not {size}")
    picked = set(nsmallest(size, (case.id for case in cases), key=values.fingerprint))
    return tuple(case for case in cases if case.id in picked)


def _matching(value: str, kind: str, known: dict[str, None], suite: Suite) -> list[str]:
    if value in known:
        return [value]
    if kind == "id" and (ids := [label for label in known if fnmatchcase(label, value)]):
        return ids
    raise InputError(f"no case has the {kind} `{value}`. {suggest(value, known)}", suite.path)
