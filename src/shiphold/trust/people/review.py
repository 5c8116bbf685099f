"""A suite under review: its cases, their trials, and what people have said of them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.evidence.labels import KeptTrial, Ledgers
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.privacy.redact import Redactor
from shiphold.records.privacy.secrets import Secrets
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import Rule
from shiphold.trust.people.opinions import Book, read_book
from shiphold.trust.people.trials import Pool
from shiphold.trust.runs import find_runs, inputs_of, open_suite

MAX_NAME, MAX_NOTE = 60, 4000


class Review:
    def __init__(self, suite: Suite, pool: Pool) -> None:
        self.suite, self.pool = suite, pool
        self.cases = {str(case.id): case for case in suite.cases}
        self.categories = sorted({case.category for case in suite.cases if case.category})
        self.inputs = inputs_of(suite)
        self.folder = TrustFolder.of(suite.path)
        self.ledgers = Ledgers(self.folder)
        self.secrets = Secrets(suite.secret_sources())
        self._standards: dict[str | None, str] = {}

    @classmethod
    def open(cls, suite_file: Path, runs: Sequence[Path] = ()) -> Self:
        if not (suite := open_suite(suite_file, runs)).cases:
            raise InputError("the suite has no agent. Name the run that `grade` made", suite_file)
        return cls(suite, Pool(suite, find_runs(suite, runs)))

    def reopened(self) -> "Review":
        """With the same trials, and the suite as it is now."""
        graded = [run.folder.path for run in self.pool.runs if not run.manifest.has_agent]
        return Review(open_suite(self.suite.path, graded), self.pool)

    def book(self) -> Book:
        """As it is now. Other servers may be writing."""
        return read_book(self.ledgers)

    def is_current(self, case: str, given: str) -> bool:
        """Whether the suite still asks this. A label says nothing of another question."""
        return self.inputs.get(case) == given

    def may_show(self, case: str, given: str) -> bool:
        return self.is_current(case, given) and not self.cases[case].holdout

    def trial(self, id: str) -> KeptTrial:
        return self.current(self.pool.find([id]).get(id))

    def current(self, kept: KeptTrial | None) -> KeptTrial:
        if kept is None or not self.is_current(kept.transcript.case, kept.input):
            raise InputError("this trial is in no run of today's cases. Name the run that has it")
        return kept

    @cached_property
    def open_trials(self) -> dict[str, str]:
        """The case of each trial of the runs that may be shown."""
        shown = {case for case, given in self.pool.inputs.items() if self.may_show(case, given)}
        return {id: s.attempt.case for id, s in self.pool.trials.items() if s.attempt.case in shown}

    def rules_for(self, case: str) -> list[Rule]:
        category = self.cases[case].category
        return [rule for rule in self.suite.standard if rule.applies_to(category)]

    def standard_of(self, case: str) -> str:
        """A hash of the rules for this case."""
        if (category := self.cases[case].category) not in self._standards:
            texts = sorted(rule.text for rule in self.rules_for(case))
            self._standards[category] = values.fingerprint(texts)
        return self._standards[category]

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.folder, self.suite.secret_sources())

    def fit_to_commit(self, text: str) -> str:
        """What a person typed, with no secret or personal detail in it."""
        if len(text) > MAX_NOTE:
            raise InputError(f"the text is over {MAX_NOTE:,} characters. Shorten it")
        return str(self.redactor.redact(text.strip())) if text else ""


def person(name: str) -> str:
    """One spelling of a name, so that nobody is their own second opinion."""
    plain = " ".join(name.lower().split())
    if not 0 < len(plain) <= MAX_NAME or not plain.isprintable():
        raise InputError(f"a labeller's name needs 1 to {MAX_NAME} printable characters")
    return plain
