"""From a suite file to a suite that is sound enough to spend money on."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from msgspec import UNSET, structs

from shiphold.errors import InputError
from shiphold.formats.documents import Document, open_document
from shiphold.suite.additions import with_additions
from shiphold.suite.cases import WrittenCase, absent_holdout, gather_cases
from shiphold.suite.convert import convert
from shiphold.suite.declared import gather_standard, standard_file, vet_declared
from shiphold.suite.given import NOTHING, Given
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.matrix import read_cells, with_agent
from shiphold.suite.policy import vet_policy, vet_rules
from shiphold.suite.repo_cases import flaw_of
from shiphold.suite.repo_files import files_of
from shiphold.suite.schema.agent import Hooks
from shiphold.suite.schema.check import STATE_KINDS, Check
from shiphold.suite.schema.declared import Reference
from shiphold.suite.schema.suite_file import CANDIDATE_NAMES, Case, Settings, SuiteFile, Variant
from shiphold.suite.simulators import vet_simulators
from shiphold.wording import some, suggest

_NAME_AN_AGENT = (
    'Add `agent: {python: "module:function"}`, or an agent of another kind: `command`, `http` '
    "or `llm`"
)
_NEEDS_OBSERVE = (
    "compares the world before and after a trial, which needs an `observe` hook. "
    'Add `hooks: {observe: {python: "module:function"}}`'
)


def read_suite_file(path: Path) -> SuiteFile:
    """The file as written, with a sound policy. It needs no agent and no cases."""
    written = convert(open_document(path), SuiteFile)
    vet_rules(written, path)
    return written


def load_suite(path: Path, given: Given = NOTHING) -> Suite:
    suite = load_as_written(path, given)
    if not suite.cases:
        message = "every case is synthetic, and nobody has accepted one. Read them, then run"
        raise InputError(f"{message} `shiphold cases accept {path} CASE --by NAME`", path)
    return suite


def load_as_written(path: Path, given: Given = NOTHING, *, may_be_empty: bool = False) -> Suite:
    """A suite that may have no case to run yet."""
    document = open_document(path)
    written = given.put_into(document, convert(document, SuiteFile))
    if written.matrix:
        written = structs.replace(written, matrix=with_agent(written.matrix, written.agent))
    cases = gather_cases(document, written)
    if cases or not may_be_empty:
        _vet_cases(document, written, cases)
    vet_simulators(document, written, cases)
    variants, baseline = _lineup(document, written)
    counted, unaccepted = _by_acceptance(with_additions([entry.case for entry in cases], path))
    suite = structs.replace(
        _around(path, written, counted),
        files=_files(path, written, cases),
        variants=variants,
        baseline=baseline,
        standard=gather_standard(document, written),
        absent_holdout=absent_holdout(document, written),
        unaccepted=unaccepted,
    )
    vet_declared(document, suite, cases)
    vet_policy(suite)
    return suite


def suite_for_outputs(path: Path, written: SuiteFile, cases: tuple[Case, ...]) -> Suite:
    """The checks and policy of a suite, around cases that were answered elsewhere."""
    suite = _around(path, structs.replace(written, hooks=Hooks()), cases)
    if kinds := [c.kind for check in suite.checks for c in check.walk() if c.kind in STATE_KINDS]:
        message = f"`{kinds[0]}` looks at the world, and outputs come without one. Remove it"
        raise refuse_at(suite, message, key="checks")
    if not suite.checks and (bare := [str(case.id) for case in cases if case.expect is UNSET]):
        message = f"nothing checks {some(bare)}, for want of a reference. Give the suite `checks`"
        raise InputError(message, path)
    if any(seen.startswith("reference") for j in judges_of(suite).values() for seen in j.sees):
        return structs.replace(suite, cases=tuple(map(_left_to_judges, cases)))
    return suite


def _left_to_judges(case: Case) -> Case:
    """A reference that a judge reads is not also matched letter for letter."""
    return structs.replace(case, expect=UNSET, reference=Reference(output=case.expect))


def _by_acceptance(cases: list[Case]) -> tuple[tuple[Case, ...], tuple[Case, ...]]:
    waiting = tuple(case for case in cases if case.provenance and case.awaits_acceptance)
    return tuple([c for c in cases if not c.awaits_acceptance] if waiting else cases), waiting


def _around(path: Path, written: SuiteFile, cases: tuple[Case, ...]) -> Suite:
    folder = path.parent.resolve()
    return Suite(
        path=path,
        folder=folder,
        files=(folder / path.name,),
        name=written.suite or path.stem,
        cases=cases,
        checks=written.checks,
        variants=(),
        baseline="",
        settings=_settings(written),
        categories=written.categories,
        failure_modes=written.failure_modes,
        coverage=written.coverage,
    )


def _files(path: Path, written: SuiteFile, cases: list[WrittenCase]) -> tuple[Path, ...]:
    holders = (file for file, _ in groupby(cases, attrgetter("document.path")))
    named = [*dict.fromkeys(holders), standard_file(path, written)]
    others = (file.resolve() for file in named if file and file != path)
    of_repos = (file for entry in cases if entry.case.repo for file in files_of(entry.case.repo))
    return (path.parent.resolve() / path.name, *others, *of_repos)


def _settings(written: SuiteFile) -> Settings:
    return Settings(**{key: getattr(written, key) for key in Settings.__struct_fields__})


def _vet_cases(document: Document, written: SuiteFile, cases: list[WrittenCase]) -> None:
    if not cases:
        message = "the suite has no cases. List them under `cases:`, or name files that hold them"
        raise document.refuse(message, "cases")
    _refuse_repeated_ids(cases)
    for entry in cases:
        _refuse_misplaced_checks(entry)
        if flaw := flaw_of(entry.case, written):
            raise entry.refuse(flaw)
        if entry.case.expect is UNSET and not entry.case.checks and not written.checks:
            raise entry.refuse(
                f"nothing checks the case `{entry.case.id}`, so it could never fail. "
                "Give it `expect` or `checks`, or give the suite `checks`"
            )
    if written.hooks.observe is None:
        _refuse_state_checks(written.checks, document)
        for entry in cases:
            _refuse_state_checks(entry.case.checks, entry)


def _refuse_repeated_ids(cases: list[WrittenCase]) -> None:
    seen: dict[str | int, WrittenCase] = {}
    for entry in cases:
        if (first := seen.setdefault(entry.case.id, entry)) is not entry:
            place = f"{first.document.path}:{first.document.line_of((*first.steps, 'id'))}"
            message = f"the id `{entry.case.id}` is already used at {place}. Rename one of them"
            raise entry.refuse(message, "id")


def _refuse_misplaced_checks(entry: WrittenCase) -> None:
    for key in ("expect", "checks") if isinstance(entry.case.input, dict) else ():
        if key not in entry.case.input:
            continue
        as_written = entry.document.part(entry.steps)
        if key not in as_written and as_written.get("checks") != []:
            raise entry.refuse(
                f"`{key}` is inside `input`, so the agent would see it and nothing would check "
                "it. Move it out, level with `input`. If it is meant for the agent, say so with "
                "`checks: []` on the case",
                "input",
                key,
            )


def _refuse_state_checks(checks: Sequence[Check], owner: Document | WrittenCase) -> None:
    for index, check in enumerate(checks):
        for inner in check.walk():
            if inner.kind in STATE_KINDS:
                raise owner.refuse(f"`{inner.kind}` {_NEEDS_OBSERVE}", "checks", index)


def _lineup(document: Document, written: SuiteFile) -> tuple[tuple[Variant, ...], str]:
    """The variants and their baseline. A matrix stands in when it alone names agents."""
    if written.matrix and not (written.agent or written.variants or written.baseline):
        return read_cells(document, written.matrix)
    variants = _variants(document, written)
    return variants, _baseline(document, written, variants)


def _variants(document: Document, written: SuiteFile) -> tuple[Variant, ...]:
    if written.agent is None and not any(variant.agent for variant in written.variants):
        raise document.refuse(f"the suite names no agent. {_NAME_AN_AGENT}")
    variants: dict[str, Variant] = {}
    for index, variant in enumerate(written.variants or [Variant("default")]):
        if variant.name in variants:
            message = f"there are two variants named `{variant.name}`. Rename one of them"
            raise document.refuse(message, "variants", index)
        if not (agent := variant.agent or written.agent):
            message = f"the variant `{variant.name}` has no agent. {_NAME_AN_AGENT}"
            raise document.refuse(message, "variants", index)
        variants[variant.name] = structs.replace(variant, agent=agent)
    return tuple(variants.values())


def _baseline(document: Document, written: SuiteFile, variants: Sequence[Variant]) -> str:
    names = [variant.name for variant in variants]
    baseline = written.baseline or names[0]
    is_backwards = baseline.lower() in CANDIDATE_NAMES and names[1:]
    if is_backwards and not written.baseline:
        message = f"the first variant is the baseline, and this one is named `{baseline}`"
        raise document.refuse(f"{message}. Say which runs today with `baseline:`", "variants")
    if baseline not in names:
        message = f"the baseline `{baseline}` is not a variant. {suggest(baseline, names)}"
        raise document.refuse(message, "baseline")
    return baseline
