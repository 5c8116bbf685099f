"""Drafts cases from what a suite has imported."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.drafting.drafter import Drafter, Lead, LeftOut
from shiphold.drafting.sampling import Survey, Task, Traffic
from shiphold.drafting.shelf import open_shelf
from shiphold.drafting.tools import Tools
from shiphold.errors import InputError
from shiphold.records.evidence.imports import Import, current_imports
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.declared import CaseSet, Provenance
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.traffic.store import sourced_traces
from shiphold.wording import suggest

SIZE = 100


class NewCase(Struct, frozen=True):
    id: str
    category: str | None
    is_observed: bool
    do_nothing_is_right: bool


class Drafts(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/drafts@1"
    path: str
    """Of the suite."""
    folder: str
    week: str | None
    traces: int
    added: list[NewCase]
    known: int
    """The chosen tasks that had been drafted before."""
    left_out: dict[str, int]
    """How many conversations no case could be modelled on, by reason."""
    changing_tools: list[str]

    def exit_status(self) -> int:
        return 0 if self.added or self.known else 4


def draft_cases(suite: Path, *, size: int = SIZE, changes: Sequence[str] = ()) -> Drafts:
    """Error-finding cases, spread evenly over the categories."""
    seed, folder = read_suite_file(suite).seed, TrustFolder.of(suite)
    survey = survey_of(partial(sourced_traces, folder, imports_of(suite)), changes, size, seed)
    return draft_tasks(suite, folder, survey, survey.choose(by_share=False), "error_finding")


def imports_of(suite: Path) -> list[Import]:
    if imports := current_imports(TrustFolder.of(suite)):
        return imports
    raise InputError(f"nothing has been imported. Try: shiphold import EXPORT --suite {suite}")


def survey_of(traffic: Traffic, changes: Sequence[str], size: int, seed: int | str) -> Survey:
    survey = Survey(traffic, Tools(changes), size, str(seed))
    if unknown := [name for name in changes if name not in survey.tool_names]:
        hint = suggest(unknown[0], survey.tool_names)
        raise InputError(f"--changes {unknown[0]} names no tool of this traffic. {hint}")
    return survey


def draft_tasks(
    suite: Path,
    keys: TrustFolder,
    survey: Survey,
    tasks: Sequence[Task],
    set: CaseSet | None,
    week: str | None = None,
) -> Drafts:
    left_out = Counter(survey.unusable)
    cases: list[Case | None] = []
    with open_shelf(suite) as shelf:
        drafter = Drafter(shelf, keys, survey.tools, survey.tool_names)
        for task in tasks:
            try:
                cases.append(drafter.draft(_lead(task, survey), set, [week] if week else []))
            except LeftOut as reason:
                left_out[str(reason)] += len(task)
    return Drafts(
        path=str(suite),
        folder=str(shelf.cases_folder),
        week=week,
        traces=survey.traces.total(),
        added=[_summary(case) for case in cases if case],
        known=cases.count(None),
        left_out=dict(left_out),
        changing_tools=drafter.changing,
    )


def _lead(task: Task, survey: Survey) -> Lead:
    return Lead(
        conversations=[talk for _, talk in task],
        origins=[Provenance(source=entry.source, import_hash=entry.hash) for entry, _ in task],
        categories=[survey.category_of(talk) for _, talk in task],
    )


def _summary(case: Case) -> NewCase:
    is_observed = case.provenance is not None and not case.provenance.draft
    return NewCase(str(case.id), case.category, is_observed, case.do_nothing_is_right)
