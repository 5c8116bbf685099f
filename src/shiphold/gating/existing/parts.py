"""Several runs taken together: finding them, and counting each of their trials once."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.existing.builds import Build, listed
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder, folders_in, newest_first
from shiphold.records.manifest import Manifest
from shiphold.records.marks import in_rounds
from shiphold.records.results import CaseInfo
from shiphold.wording import some


class Run(Struct, frozen=True):
    folder: RunFolder
    manifest: Manifest

    @classmethod
    def at(cls, folder: RunFolder) -> Self:
        return cls(folder, folder.manifest())

    def rounds(self, variant: str, grading: int | None = None) -> list[Attempt]:
        attempts = self.folder.attempts(self.manifest, grading)
        return in_rounds((a for a in attempts if a.variant == variant), self.manifest)


def newest_runs(others: Iterable[RunFolder] = ()) -> list[Run]:
    """Those in the usual folder and these others, newest first."""
    return [Run(*run) for run in newest_first(others)]


def find_runs(names: Sequence[str | Path]) -> list[Run]:
    """Each name is a run, a folder of runs, or several of either with commas between."""
    runs: list[Run] = []
    for run in (Run.at(folder) for name in names for folder in _folders(str(name))):
        if all(run.manifest != other.manifest for other in runs):  # a copy is the same run too
            runs.append(run)
    return runs


def _folders(name: str) -> list[RunFolder]:
    if run := RunFolder.find(name):
        return [run]
    if inside := folders_in(Path(name)):
        return inside
    if len(parts := name.split(",")) > 1 and all(parts):
        return [folder for part in parts for folder in _folders(part)]
    return [RunFolder.require(name)]


def signature(a: Attempt) -> Hashable:
    """What a stored copy shares with its original, however either was graded since.

    Two trials alike to the microsecond are taken for one, which only costs a trial.
    """
    return a.case, a.outcome, a.latency_ms, a.cost_usd, a.tokens_input, a.tokens_output, a.trace_id


def without_copies(parts: Sequence[Sequence[Attempt]]) -> Iterator[list[Attempt]]:
    """Each part, less its stored trials that another part made, or an earlier part stores."""
    if len(parts) == 1:
        yield list(parts[0])
        return
    known = [{signature(a) for a in part if not a.stored} for part in parts]
    for own, part in zip(known, parts, strict=True):
        elsewhere = set().union(*(other for other in known if other is not own))
        yield [a for a in part if not (a.stored and signature(a) in elsewhere)]
        own.update(map(signature, part))


def pooled_attempts(runs: Sequence[Run], variant: str) -> Iterator[Attempt]:
    """The variant's attempts in all the runs, with the trials of each case numbered on."""
    taken: dict[str, int] = {}
    for part in without_copies([run.rounds(variant) for run in runs]):
        first = dict(taken)
        for a in part:
            trial = first.get(a.case, 0) + a.trial
            taken[a.case] = max(taken.get(a.case, 0), trial + 1)
            yield replace(a, trial=trial)


def require_one_build(runs: Sequence[Run]) -> None:
    for index, later in enumerate(runs):
        for earlier in runs[:index]:
            if found := list(_differences(earlier.manifest, later.manifest)):
                raise InputError(
                    f"{earlier.folder.path} and {later.folder.path} are not parts of one build:"
                    f"{listed(dict.fromkeys(found))}\nLeave one out, or make it the other side"
                )


def _differences(earlier: Manifest, later: Manifest) -> Iterator[str]:
    then, now = earlier.conditions, later.conditions
    shared = [name for name in then.variants if name in now.variants]
    if not shared:
        yield "they have no variant in common"
    for name in shared:
        yield from Build.of(earlier, name).differences(Build.of(later, name)).values()
    if changed := rewritten(then.cases, now.cases):
        yield f"the input or checks of cases changed: {some(changed)}"


def rewritten(then: dict[str, CaseInfo], now: dict[str, CaseInfo]) -> list[str]:
    """The cases that both have, and whose content is known to differ."""
    pairs = ((case, was, now[case]) for case, was in then.items() if case in now)
    return [case for case, a, b in pairs if a.differs_from(b)]
