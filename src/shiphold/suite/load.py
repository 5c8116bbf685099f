"""From a suite file to a suite that is sound enough to spend money on."""

import re
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from msgspec import UNSET, structs

from shiphold.errors import InputError
from shiphold.formats.documents import open_document, read_document
from shiphold.formats.text import MAX_BYTES
from shiphold.suite.additions import with_additions
from shiphold.suite.case_mistakes import NO_CASES, kinds_in, vet_cases
from shiphold.suite.cases import WrittenCase, absent_holdout, gather_cases
from shiphold.suite.convert import convert
from shiphold.suite.declared import gather_standard, standard_file, vet_declared
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.matrix import with_agent
from shiphold.suite.policy import vet_policy, vet_rules
from shiphold.suite.repo_files import files_of
from shiphold.suite.schema.agent import Hooks
from shiphold.suite.schema.check import STATE_KINDS
from shiphold.suite.schema.declared import Reference
from shiphold.suite.schema.suite_file import Case, Settings, SuiteFile
from shiphold.suite.variants import NOTHING, Given, read_variants
from shiphold.wording import some


def read_suite_file(path: Path) -> SuiteFile:
    """The file as written, with a sound policy. It needs no agent and no cases."""
    written = convert(document := open_document(path), SuiteFile)
    vet_rules(document, written, [check.name for check in written.checks if check.name])
    return written


def load_suite(path: Path, given: Given = NOTHING) -> Suite:
    return require_accepted(load_as_written(path, given))


def require_accepted(suite: Suite) -> Suite:
    if suite.unaccepted and not suite.cases:
        message = "every case is synthetic, and nobody has accepted one. Read them, then run"
        command = f"shiphold cases accept {suite.path} CASE --by NAME"
        raise InputError(f"{message} `{command}`", suite.path)
    return suite


def load_to_inspect(path: Path) -> Suite:
    """As written. It needs no cases if it has `llm` variants to compare on shadow traffic."""
    suite = load_as_written(path, may_be_empty=True)
    agents = [variant.agent for variant in suite.variants]
    can_shadow = sum(bool(agent and agent.kind == "llm") for agent in agents) > 1
    if not (suite.cases or suite.unaccepted or can_shadow):
        raise refuse_at(suite, NO_CASES, key="cases")
    return suite


def load_as_written(path: Path, given: Given = NOTHING, *, may_be_empty: bool = False) -> Suite:
    """A suite that may have no case to run yet."""
    document = open_document(path)
    written = given.put_into(document, convert(document, SuiteFile))
    if written.matrix:
        written = structs.replace(written, matrix=with_agent(written.matrix, written.agent))
    cases = gather_cases(document, written)
    if cases or not may_be_empty:
        vet_cases(document, written, cases)
    document.require_distinct("simulators", [s.name for s in written.simulators], "simulators")
    variants, baseline = read_variants(document, written)
    counted, unaccepted = _by_acceptance(with_additions([entry.case for entry in cases], path))
    suite = structs.replace(
        _around(path, written, counted),
        files=_files(path, written, cases),
        variants=variants,
        baseline=baseline,
        standard=gather_standard(document, written),
        standard_file=file.resolve() if (file := standard_file(path, written)) else None,
        absent_holdout=absent_holdout(document, written),
        unaccepted=unaccepted,
    )
    vet_declared(document, suite, cases)
    vet_policy(suite)
    return suite


def suite_for_outputs(path: Path, written: SuiteFile, cases: tuple[Case, ...]) -> Suite:
    """The checks and policy of a suite, around cases that were answered elsewhere."""
    suite = _around(path, structs.replace(written, hooks=Hooks()), cases)
    if kinds := [kind for kind in kinds_in(suite.checks) if kind in STATE_KINDS]:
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
        settings=Settings(**{key: getattr(written, key) for key in Settings.__struct_fields__}),
        inventory=written.inventory,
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


def looks_like_a_suite(path: Path) -> bool:
    """One that cannot be parsed is judged by its text, so that loading it shows the mistake."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES)
    if b"cases" not in data:
        return False
    try:
        value = read_document(path)
        keys = set(value) if isinstance(value, dict) else set()
    except InputError:
        keys = set(re.findall(r"^(\w+):", data.decode(errors="replace"), re.MULTILINE))
    return "cases" in keys and not keys.isdisjoint({"agent", "variants", "matrix"})
