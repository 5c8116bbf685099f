"""A judge's labelled items: adding labels, and what stands on each item."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.importers.labels import JUDGE, split_labeller
from shiphold.judges.parts import Parts, shown_to
from shiphold.records.evidence.judge_labels import JudgeLabel, judge_label_ledger
from shiphold.records.evidence.labels import in_time
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.records.privacy.redact import Redactor
from shiphold.suite.judges import Judge
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.consensus import People, consensus
from shiphold.trust.judges.names import named_judges

ITEM_ID = re.compile(r"item-[0-9a-f]{16}")
_TEXTS = ("labeller", "note", "case", "category")
_PLACEHOLDER = re.compile(r"\[([a-z_]+):[a-z]{10}\]")


class Item(Struct, frozen=True, kw_only=True):
    """Something for a person to label. It says nothing of the variant or the judge's verdict."""

    judge: str
    parts: Parts
    case: str | None = None
    category: str | None = None
    for_threshold: bool = False

    def labelled(
        self, by: str, *, passed: bool, note: str | None = None, score: float | None = None
    ) -> JudgeLabel:
        """It may still hold secrets, which `add_labels` takes out."""
        kind, labeller = split_labeller(by)
        if kind == JUDGE or not labeller:
            raise InputError("a label needs the name of the person who gave it")
        own = msgspec.to_builtins(self)
        return JudgeLabel(at=now(), labeller=labeller, passed=passed, score=score, note=note, **own)


class Labelled(Struct, frozen=True):
    item: Item
    passed: bool
    score: float | None


class Labels(Struct, frozen=True):
    items: dict[str, Labelled]
    """Those with a majority, by their ids."""
    people: People
    outdated: int
    """Labels that lack a part which the judge now sees. Nobody has labelled what it would grade."""


def item_id(judge: Judge, parts: Parts) -> str:
    """Alike for items that look alike to the judge. Raises ValueError where a part is missing.

    A placeholder differs from one machine to the next, so only its place among the others counts.
    """
    text = msgspec.json.encode(shown_to(judge, parts), order="sorted").decode()
    places: dict[str, int] = {}
    bare = _PLACEHOLDER.sub(lambda m: f"[{m[1]} {places.setdefault(m[0], len(places))}]", text)
    return f"item-{values.fingerprint(bare)}"


def redactor_of(suite: Suite) -> Redactor:
    return Redactor(TrustFolder.of(suite.path), suite.secret_sources())


def add_labels(suite: Suite, given: Iterable[JudgeLabel]) -> int:
    """Store all or none, and say how many were new."""
    judges, redact = named_judges(suite), redactor_of(suite).redact
    redact_text = cache(redact)

    def redacted(label: JudgeLabel) -> JudgeLabel:
        seen = Parts(**label.parts).seen_by(judges[label.judge])
        texts = {name: redact_text(getattr(label, name)) for name in _TEXTS}
        return replace(label, parts=redact(seen), **texts)

    def key(label: JudgeLabel) -> tuple[str, str | None, str]:
        return label.judge, _id_of(label, judges[label.judge]), label.labeller.casefold()

    latest = {key(label): label for label in map(redacted, given)}
    ledger = judge_label_ledger(TrustFolder.of(suite.path))
    with locked(ledger.path):
        known = {key(label): label for label in in_time(ledger) if label.judge in judges}
        if new := [label for at, label in latest.items() if _is_news(label, known.get(at))]:
            ledger.append(*new)
    return len(new)


def _is_news(label: JudgeLabel, known: JudgeLabel | None) -> bool:
    return known is None or replace(label, at=known.at, parts=known.parts) != known


def labels_of(suite: Suite, name: str, judge: Judge) -> Labels:
    lines: dict[str | None, list[JudgeLabel]] = defaultdict(list)
    for label in in_time(judge_label_ledger(TrustFolder.of(suite.path))):
        if label.judge == name:
            lines[_id_of(label, judge)].append(label)
    usable = {item: given for item, given in lines.items() if item}
    votes = {item: [label.passed for label in _latest(given)] for item, given in usable.items()}
    truths, people = consensus(votes)
    items = {item: _labelled(usable[item], bool(truth)) for item, truth in truths.items()}
    return Labels(items, people, len(lines[None]))


def _labelled(lines: Sequence[JudgeLabel], passed: bool) -> Labelled:
    last, scores = lines[-1], [label.score for label in _latest(lines) if label.score is not None]
    item = Item(
        judge=last.judge,
        parts=msgspec.convert(last.parts, Parts),
        case=last.case,
        category=last.category,
        for_threshold=all(label.for_threshold for label in lines),
    )
    return Labelled(item, passed, fmean(scores) if scores else None)


def _latest(lines: Sequence[JudgeLabel]) -> Iterable[JudgeLabel]:
    return {label.labeller.casefold(): label for label in lines}.values()


def _id_of(label: JudgeLabel, judge: Judge) -> str | None:
    try:
        return item_id(judge, msgspec.convert(label.parts, Parts))
    except ValueError:
        return None
