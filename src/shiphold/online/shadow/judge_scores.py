"""Has judges score both sides of a sample of pairs, and keeps the scores."""

from collections.abc import Callable, Container, Iterator
from heapq import nsmallest

from msgspec import Struct

from shiphold import values
from shiphold.judges.judgement import Judgement
from shiphold.judges.parts import Parts
from shiphold.online.judges import Judging, chosen_judges, info_of, is_calibrated, shown
from shiphold.online.shadow.pairs import Pair
from shiphold.online.shadow.prompts import Place
from shiphold.online.shadow.replies import answers_of
from shiphold.online.shadow.steps import Experiment
from shiphold.online.traffic import lot
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored
from shiphold.records.manifest import JudgeInfo
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import Task, ask

Reader = Callable[[Container[Place] | None], Iterator[Pair]]
Key = tuple[str, str, str]
"""A pair's experiment, session and id."""


class Grade(Stored, frozen=True, kw_only=True, gc=False, tag="shiphold/shadow-grade@1"):
    judge: str
    """Its fingerprint."""
    model: str | None
    experiment: str
    session: str
    id: str
    time: float | None
    shown: str
    """A hash of what was judged, since a file can be written again under the same ids."""
    baseline: float
    candidate: float


class Graded(Struct, frozen=True):
    """One judge's work on one experiment."""

    info: JudgeInfo
    calibrated: bool
    grades: list[Grade]
    errors: list[str]


class Grades:
    def __init__(self, suite: Suite, judging: Judging) -> None:
        self._suite, self._sample = suite, judging.sample
        self._judges = chosen_judges(suite, judging)
        self._infos = {name: info_of(suite, judge) for name, judge in self._judges.items()}
        self._folder = TrustFolder.of(suite.path)
        self._ledger = Ledger(self._folder.private / "shadow-grades.jsonl", Grade)
        self._grades: dict[str, dict[Key, Grade]] = {name: {} for name in self._judges}
        self._errors: dict[str, dict[Key, str]] = {name: {} for name in self._judges}
        self.judgements: list[Judgement] = []
        """Those that this command asked for."""

    def complete(self, experiments: dict[str, Experiment], read: Reader) -> None:
        """Judge what the sample holds and the history does not."""
        if not self._judges:
            return
        self._recall()
        sample = {place for each in experiments.items() for place in self._sampled(*each)}
        due: dict[str, dict[Key, Pair]] = {name: {} for name in self._judges}
        for pair in read(sample | set(self._graded_places(experiments))):
            key, mark = (pair.experiment, pair.session, pair.id), values.fingerprint(_parts(pair))
            for name, grades in self._grades.items():
                if key in grades and grades[key].shown != mark:
                    del grades[key]
                if key not in grades and pair.place in sample:
                    due[name][key] = pair
        if any(due.values()):
            self._judge(due)

    def of(self, experiment: str) -> dict[str, Graded]:
        graded = {}
        for name, info in self._infos.items():
            grades = [g for key, g in sorted(self._grades[name].items()) if key[0] == experiment]
            errors = [error for key, error in self._errors[name].items() if key[0] == experiment]
            calibrated = is_calibrated(self._suite, info, (grade.model for grade in grades))
            graded[name] = Graded(info, calibrated, grades, errors)
        return graded

    def _recall(self) -> None:
        for grade in self._ledger:
            for name, info in self._infos.items():
                if grade.judge == info.fingerprint:
                    self._grades[name][grade.experiment, grade.session, grade.id] = grade

    def _sampled(self, name: str, experiment: Experiment) -> list[Place]:
        answered = (step for step in experiment.steps.values() if step.is_answered)
        drawn = nsmallest(self._sample, answered, lambda s: lot(self._suite, name, s.session, s.id))
        return [step.place for step in drawn]

    def _graded_places(self, experiments: dict[str, Experiment]) -> Iterator[Place]:
        for name, session, id in (key for grades in self._grades.values() for key in grades):
            if name in experiments and (step := experiments[name].steps.get((session, id))):
                yield step.place

    def _judge(self, due: dict[str, dict[Key, Pair]]) -> None:
        tasks = {name: Task(self._judges[name], _items(pairs)) for name, pairs in due.items()}
        self._folder.make_private()
        for name, replies in ask(self._suite, tasks, scores_only=True).items():
            self.judgements += replies.judgements.values()
            for key, pair in due[name].items():
                old, new = (replies.judgements[_item(key, side)] for side in (0, 1))
                self._note(name, key, pair, old, new)
            self._ledger.append(*filter(None, map(self._grades[name].get, due[name])))

    def _note(self, name: str, key: Key, pair: Pair, old: Judgement, new: Judgement) -> None:
        if old.score is None or new.score is None:
            self._errors[name][key] = str(old.error or new.error)
            return
        self._grades[name][key] = Grade(
            judge=self._infos[name].fingerprint,
            model=new.model,
            experiment=pair.experiment,
            session=pair.session,
            id=pair.id,
            time=pair.time,
            shown=values.fingerprint(_parts(pair)),
            baseline=old.score,
            candidate=new.score,
        )


def _items(pairs: dict[Key, Pair]) -> dict[tuple[str, int], Parts]:
    return {
        _item(key, side): parts
        for key, pair in pairs.items()
        for side, parts in enumerate(_parts(pair))
    }


def _item(key: Key, side: int) -> tuple[str, int]:
    return values.show((*key, side)), 0


def _parts(pair: Pair) -> list[Parts]:
    turns = pair.prompt.turns()
    return [shown(turns, answer.text.strip(), answer.tool_calls) for answer in answers_of(pair)]
