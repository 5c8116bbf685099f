"""One judge on several backends: the cheapest that counts, and how far they agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.formats.documents import open_document
from shiphold.judges.parts import Parts
from shiphold.records.evidence.reliability import Steadiness, reliability_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.manifest import now
from shiphold.stats.agreement import kappa, share
from shiphold.stats.types import Estimate
from shiphold.suite.convert import convert
from shiphold.suite.judges import Judge
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.judge import Backend
from shiphold.trust.judges.asking import Replies, Task, ask
from shiphold.trust.judges.calibration import Worth, labelled_task, worth_of
from shiphold.trust.judges.consensus import majority
from shiphold.trust.judges.labels import Labels, item_id, labels_of
from shiphold.trust.judges.names import command, one_judge
from shiphold.trust.judges.queue import Picker
from shiphold.trust.judges.rates import accuracy
from shiphold.trust.runs import find_runs

CURRENT = "current"
"""The name of the backend that the judge has today."""

_Votes = Sequence[bool | None]
"""The verdicts on one item. None is an error, which agrees with nothing."""


class BackendComparison(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/judge-backends@1"
    judge: str
    backends: dict[str, Worth]
    cheapest: str | None
    """Of those that count. One of unknown cost is named only when no other counts."""
    contested: int
    """The labelled dev items on which the backends differ."""
    mistakes_contested: Estimate
    """The share of the current backend's mistakes on dev that are among them."""
    next: str

    def exit_status(self) -> int:
        return 0 if any(worth.is_measured for worth in self.backends.values()) else 4


def compare_backends(suite: Suite, name: str | None, files: Sequence[Path]) -> BackendComparison:
    """Nothing is stored but the verdicts, so calibrating on the chosen backend is free."""
    name, judge = one_judge(suite, name)
    judges = _on_backends(judge, files)
    if not (labels := labels_of(suite, name, judge)).items:
        step = command("sample", suite, name, "--out", "labels.csv")
        raise InputError(f"`{name}` has no labels to compare backends on. Start with: {step}")
    replies = ask(suite, {key: labelled_task(each, labels) for key, each in judges.items()})
    worths = {key: worth_of(judge, labels, each) for key, each in replies.items()}
    wrong = {key: set(worth.disagreements) for key, worth in worths.items()}
    contested = set.union(*wrong.values()) - set.intersection(*wrong.values())
    return BackendComparison(
        judge=name,
        backends=worths,
        cheapest=_cheapest(worths),
        contested=len(contested),
        mistakes_contested=share(len(contested & wrong[CURRENT]), len(wrong[CURRENT])),
        next=command("calibrate", suite, name),
    )


def _on_backends(judge: Judge, files: Sequence[Path]) -> dict[str, Judge]:
    """The judge as it is, and on the backend in each file, which goes by the file's stem."""
    judges = {CURRENT: judge}
    for file in files:
        if file.stem in judges:
            raise InputError(f"another backend already goes by `{file.stem}`. Rename this", file)
        judges[file.stem] = replace(judge, backend=convert(open_document(file), Backend))
    return judges


def _cheapest(worths: dict[str, Worth]) -> str | None:
    costs = {key: worth.cost_per_judgement_usd for key, worth in worths.items() if worth.counts}
    if known := {key: cost for key, cost in costs.items() if cost is not None}:
        return min(known, key=known.__getitem__)
    return next(iter(costs)) if len(costs) == 1 else None


class Levels(Struct, frozen=True):
    """The shares of items on which all verdicts agree, only a majority does, and none does."""

    all: Estimate
    majority: Estimate
    none: Estimate


class BackendReliability(Struct, frozen=True):
    self_consistency: Levels
    errors: int
    validity: Worth


class Between(Struct, frozen=True, kw_only=True):
    """How the majority verdicts of two backends agree."""

    backends: tuple[str, str]
    cross_family: bool | None
    """None where a family is unknown."""
    same: Estimate
    kappa: Estimate


class Reliability(Struct, frozen=True, kw_only=True):
    """Whether a judge agrees with itself and with other models. That does not make it right."""

    schema: str = "shiphold/judge-reliability@1"
    judge: str
    items: int
    repeats: int
    backends: dict[str, BackendReliability]
    between: list[Between]
    together: Levels
    """Over every repeat of every backend."""

    def exit_status(self) -> int:
        asked = self.items * self.repeats
        return 0 if all(each.errors < asked for each in self.backends.values()) else 4


def reliability(
    suite: Suite,
    name: str | None = None,
    files: Sequence[Path] = (),
    runs: Sequence[Path] = (),
    *,
    repeats: int = 3,
    most: int = 100,
) -> Reliability:
    name, judge = one_judge(suite, name)
    labels = labels_of(suite, name, judge)
    items = _items(suite, name, labels, runs, most)
    turns = {(key, n): parts for key, parts in items.items() for n in range(repeats)}
    turns = labelled_task(judge, labels).items | turns
    replies = ask(suite, {key: Task(j, turns) for key, j in _on_backends(judge, files).items()})
    worths = {key: worth_of(judge, labels, each) for key, each in replies.items()}
    votes = {
        key: [_votes(each, item, repeats, worths[key].threshold) for item in items]
        for key, each in replies.items()
    }
    found = Reliability(
        judge=name,
        items=len(items),
        repeats=repeats,
        backends={key: _of_backend(votes[key], worths[key]) for key in replies},
        between=[_between(pair, votes, worths) for pair in combinations(replies, 2)],
        together=_levels([sum(each, ()) for each in zip(*votes.values(), strict=True)]),
    )
    if not found.exit_status():
        reliability_ledger(TrustFolder.of(suite.path)).append(_record(found))
    return found


def _record(found: Reliability) -> Steadiness:
    own = found.backends[CURRENT]
    return Steadiness(
        at=now(),
        fingerprint=own.validity.judge.fingerprint,
        items=found.items,
        repeats=found.repeats,
        with_itself=own.self_consistency.all,
        with_others={b.backends[1]: b.same for b in found.between if b.backends[0] == CURRENT},
    )


def _items(
    suite: Suite, name: str, labels: Labels, runs: Sequence[Path], most: int
) -> dict[str, Parts]:
    """Those of the named runs, or else the labelled ones, or else those of the suite's runs."""
    blind = [key for key, each in sorted(labels.items.items()) if not each.item.for_threshold]
    if blind and not runs:
        return {key: labels.items[key].item.parts for key in blind[:most]}
    picker = Picker(suite, find_runs(suite, runs), name)
    if not (items := picker.items(most)):
        raise InputError(f"there are neither labels nor a run with items for `{name}`. Name a run")
    return {item_id(picker.judge, item.parts): item.parts for item in items}


def _votes(
    replies: Replies, item: str, repeats: int, threshold: float | None
) -> tuple[bool | None, ...]:
    said = (replies.judgements[item, n] for n in range(repeats))
    return tuple(
        j.passed if j.score is None or threshold is None else j.score >= threshold for j in said
    )


def _levels(items: Sequence[_Votes]) -> Levels:
    levels = Counter(
        "none" if majority(votes) is None else "all" if len(set(votes)) == 1 else "majority"
        for votes in items
    )
    return Levels(*(share(levels[name], len(items)) for name in Levels.__struct_fields__))


def _of_backend(items: Sequence[_Votes], worth: Worth) -> BackendReliability:
    return BackendReliability(_levels(items), sum(votes.count(None) for votes in items), worth)


def _between(
    names: tuple[str, str], votes: Mapping[str, Sequence[_Votes]], worths: Mapping[str, Worth]
) -> Between:
    first, second = ([*map(majority, votes[name])] for name in names)
    pairs = list(zip(first, second, strict=True))
    families = [worths[name].judge.family for name in names]
    return Between(
        backends=names,
        cross_family=None if None in families else families[0] != families[1],
        same=accuracy(pairs),
        kappa=kappa((names[0] if a is None else a, names[1] if b is None else b) for a, b in pairs),
    )
