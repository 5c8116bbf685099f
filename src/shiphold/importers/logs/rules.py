"""Which of a log's scores decide that a trial passes."""

import math
import operator
import re
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.importers.logs.log import Log, Trial
from shiphold.wording import some

_RULE = re.compile(r"([^<>]*[^<>\s])\s*(?:([<>]=?)\s*(-?\d*\.?\d+))?")
_RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}

Verdicts = dict[str, bool | None]


class Rule(Struct, frozen=True):
    """`NAME`, which passes at 1 and fails at 0, or `NAME>=0.8`."""

    name: str
    relation: str = ""
    cut_off: float = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _RULE.fullmatch(text.strip())):
            raise InputError(f"--score takes NAME or 'NAME>=0.8', and not `{text}`")
        return cls(parts[1], parts[2] or "", float(parts[3] or 1))

    def __str__(self) -> str:
        return f"{self.name}{self.relation}{self.cut_off}" if self.relation else self.name

    def verdict(self, trial: Trial, log: Log) -> bool | None:
        if self.name in trial.checks and not (self.relation and self.name in trial.scores):
            check = trial.checks[self.name]
            return self._meets(check) if self.relation and check is not None else check
        if (score := trial.scores.get(self.name)) is None or not math.isfinite(score):
            return None
        if not self.relation:
            self._require_plain(score, trial, log)
        return self._meets(score)

    def _meets(self, score: float) -> bool:
        return bool(_RELATIONS[self.relation or ">="](score, self.cut_off))

    def _require_plain(self, score: float, trial: Trial, log: Log) -> None:
        if self.name in log.lower_is_better:
            problem, example = f"a lower `{self.name}` is better", f"{self.name}<=0"
        elif score not in (0, 1):
            problem = f"`{self.name}` is {score:g} on the case `{trial.case}`, not 0 or 1"
            example = f"{self.name}>=0.8"
        else:
            return
        raise InputError(f"{problem}. Say what passes, as in --score '{example}'", log.path)


def check_names(log: Log) -> set[str]:
    return {name for t in log.trials for name, check in t.checks.items() if check is not None}


def score_names(log: Log) -> set[str]:
    return {name for t in log.trials for name, score in t.scores.items() if score is not None}


class Passing:
    """The rules that were asked for, or else the tool's own checks, or else its only score."""

    def __init__(self, log: Log, asked: Sequence[Rule]) -> None:
        self._log = log
        self._checks, scores = check_names(log), score_names(log)
        self._rules = [rule for rule in asked if rule.name in self._checks | scores]
        self._is_asked = bool(self._rules)
        self.unused = (
            [] if self._rules or log.checks_cover_scores else sorted(scores - self._checks)
        )
        if self.unused and not self._checks:
            self._rules, self.unused = [self._only(self.unused)], []

    def _only(self, names: list[str]) -> Rule:
        if len(names) > 1:
            raise InputError(
                f"this log has the scores {some([f'`{name}`' for name in names], 12)}. Say which "
                "must pass, with --score NAME for each, or --score 'NAME>=0.8'",
                self._log.path,
            )
        return Rule(names[0])

    def verdicts(self, trials: Sequence[Trial]) -> list[Verdicts]:
        """Of the trials of one case. A check that only some of them have erred in the others."""
        names = {name for t in trials for name in (*t.checks, *t.scores)} & self._checks
        rules = self._rules or [Rule(name) for name in sorted(names)]
        return [
            {**self._errors(trial), **{str(rule): rule.verdict(trial, self._log) for rule in rules}}
            for trial in trials
        ]

    def _errors(self, trial: Trial) -> Verdicts:
        """Whatever broke may have been a check, unless the user says which ones count."""
        erred = (name for name, check in trial.checks.items() if check is None)
        return {} if self._is_asked else dict.fromkeys(erred)
