"""One judge on several backends, measured on the same labels."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import ask, on_backends
from shiphold.trust.judges.labels import labels_of
from shiphold.trust.judges.naming import command, one_judge
from shiphold.trust.judges.worth import Worth, labelled_task, worth_of


class BackendComparison(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/judge-backends@1"
    judge: str
    backends: dict[str, Worth]
    cheapest: str | None
    """Of those that count. One of unknown cost is named only when no other counts."""
    next: str

    def exit_status(self) -> int:
        return 0 if any(worth.is_measured for worth in self.backends.values()) else 4


def compare_backends(suite: Suite, name: str | None, files: Sequence[Path]) -> BackendComparison:
    """Nothing is stored but the verdicts, so calibrating on the chosen backend is free."""
    name, judge = one_judge(suite, name)
    judges = on_backends(judge, files)
    if not (labels := labels_of(suite, name, judge)).items:
        step = command("sample", suite, name, "--out", "labels.csv")
        raise InputError(f"`{name}` has no labels to compare backends on. Start with: {step}")
    replies = ask(suite, {key: labelled_task(each, labels) for key, each in judges.items()})
    worths = {key: worth_of(judge, labels, each) for key, each in replies.items()}
    return BackendComparison(
        judge=name,
        backends=worths,
        cheapest=_cheapest(worths),
        next=command("calibrate", suite, name),
    )


def _cheapest(worths: dict[str, Worth]) -> str | None:
    costs = {key: worth.cost_per_judgement_usd for key, worth in worths.items() if worth.counts}
    if known := {key: cost for key, cost in costs.items() if cost is not None}:
        return min(known, key=known.__getitem__)
    return next(iter(costs)) if len(costs) == 1 else None
