"""The mistakes in what a suite declares, such as a name that nothing declares."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import UNSET

from shiphold.formats.documents import Document, open_document
from shiphold.formats.tree import Steps
from shiphold.suite.additions import AcceptedRule, read_additions
from shiphold.suite.cases import WrittenCase
from shiphold.suite.convert import convert
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.declared import Rule
from shiphold.suite.schema.fields import Strict
from shiphold.suite.schema.suite_file import Case, SuiteFile
from shiphold.wording import percent, suggest

_MOST_SHARE = 1.02
"""Rounded shares may add up to a little more than all."""

_Mistake = tuple[str, Steps]
_Named = Iterable[tuple[str | int, str]]


class _Standard(Strict, frozen=True):
    """A file of rules, as if it were written in the suite."""

    standard: list[Rule]


def standard_file(path: Path, written: SuiteFile) -> Path | None:
    return path.parent / written.standard if isinstance(written.standard, str) else None


def gather_standard(document: Document, written: SuiteFile) -> tuple[Rule, ...]:
    """The rules as written, then those accepted in review. What the suite says of an id stands."""
    holder, own = _written_rules(document, written)
    for message, place in _in_rules(own, written):
        raise holder.refuse(message, "standard", *place)
    accepted = {line.rule.id: line.rule for line in read_additions(document.path, AcceptedRule)}
    taken = {rule.id for rule in own}
    return (*own, *(rule for rule in accepted.values() if rule.id not in taken))


def _written_rules(document: Document, written: SuiteFile) -> tuple[Document, Sequence[Rule]]:
    if not isinstance(written.standard, str):
        return document, written.standard
    file = document.path.parent / written.standard
    if file.suffix.lower() not in (".yaml", ".yml", ".json") or not file.is_file():
        message = f"`{written.standard}` is no YAML or JSON file. Name one, or list the rules here"
        raise document.refuse(message, "standard")
    alone = open_document(file)
    holder = Document(file, {"standard": alone.value}, lambda steps: alone.line_of(steps[1:]))
    return holder, convert(holder, _Standard).standard


def vet_declared(document: Document, suite: Suite, cases: Sequence[WrittenCase]) -> None:
    if not (suite.categories or suite.failure_modes or suite.coverage or suite.standard):
        return
    judges = list(judges_of(suite))
    for message, steps in (*_in_categories(suite), *_in_modes(suite, judges), *_in_coverage(suite)):
        raise document.refuse(message, *steps)
    entries = {entry.id for entry in suite.coverage.listed} if suite.coverage else set()
    rules = {rule.id for rule in suite.standard}
    for entry in cases:
        case = entry.case
        cited = _in_requirements(case, suite, rules, judges)
        for message, steps in (*_in_case(case, suite, entries), *cited):
            raise entry.refuse(message, *steps)


def check_names(case: Case, shared: Sequence[Check]) -> list[str]:
    """What the checks of a case go by, without the numbers that tell namesakes apart."""
    own = [] if case.expect is UNSET else ["expect"]
    return own + [check.name or check.kind for check in (*case.checks, *shared)]


def _undeclared(what: str, named: _Named, known: Collection[str], *at: str | int) -> list[_Mistake]:
    """A list that the suite does not declare leaves its names free."""
    return [
        (f"there is no {what} `{name}`. {suggest(name, sorted(known))}", (*at, step))
        for step, name in named
        if known and name not in known
    ]


def _keys(mapping: Iterable[str]) -> _Named:
    return ((key, key) for key in mapping)


def _repeated(what: str, ids: Sequence[str], *at: str) -> Iterator[_Mistake]:
    first: dict[str, int] = {}
    for index, name in enumerate(ids):
        if first.setdefault(name, index) != index:
            yield f"the {what} `{name}` is given twice. Rename or remove one", (*at, index)


def _in_rules(rules: Sequence[Rule], written: SuiteFile) -> Iterator[_Mistake]:
    yield from _repeated("rule", [rule.id for rule in rules])
    for index, rule in enumerate(rules):
        named = enumerate(rule.categories)
        yield from _undeclared("category", named, written.categories, index, "categories")


def _in_categories(suite: Suite) -> Iterator[_Mistake]:
    total = sum(category.share or 0 for category in suite.categories.values())
    if total > _MOST_SHARE:
        advice = "A request has one category, so they cannot be more than 100%"
        yield f"the shares add up to {percent(total)}. {advice}", ("categories",)
    for name, category in suite.categories.items():
        if isinstance(costs := category.cost_of_failure, dict):
            at = ("categories", name, "cost_of_failure")
            yield from _undeclared("failure mode", _keys(costs), suite.failure_modes, *at)


def _in_modes(suite: Suite, judges: list[str]) -> Iterator[_Mistake]:
    checks: set[str] = set()
    # A check may be written only on cases that this checkout lacks.
    if suite.failure_modes and not suite.absent_holdout:
        cases = (*suite.cases, *suite.unaccepted)
        checks = {name for case in cases for name in check_names(case, suite.checks)} | {*judges}
    for name, mode in suite.failure_modes.items():
        at, categories = ("failure_modes", name), enumerate(mode.categories)
        yield from _undeclared("category", categories, suite.categories, *at, "categories")
        yield from _undeclared("check named", enumerate(mode.checks), checks, *at, "checks")


def _in_coverage(suite: Suite) -> Iterator[_Mistake]:
    entries = suite.coverage.listed if suite.coverage else []
    yield from _repeated("entry", [entry.id for entry in entries], "coverage", "entries")
    for index, entry in enumerate(entries):
        at = ("coverage", "entries", index, "not_applicable")
        excused = _keys(entry.not_applicable)
        yield from _undeclared("failure mode", excused, suite.failure_modes, *at)


def _in_case(case: Case, suite: Suite, entries: set[str]) -> Iterator[_Mistake]:
    if case.category and case.category not in suite.categories:
        yield from _undeclared("category", [("category", case.category)], suite.categories)
    if modes := case.failure_modes:
        yield from _undeclared(
            "failure mode", enumerate(modes), suite.failure_modes, "failure_modes"
        )
    if case.covers:
        yield from _undeclared("coverage entry", enumerate(case.covers), entries, "covers")


def _in_requirements(
    case: Case, suite: Suite, rules: set[str], judges: list[str]
) -> Iterator[_Mistake]:
    if excused := case.rules_not_applicable:
        yield from _undeclared("rule", _keys(excused), rules, "rules_not_applicable")
    for index, requirement in enumerate(case.requirements):
        at, checks = ("requirements", index), check_names(case, suite.checks)
        checks += judges if "judge" in checks else ()
        yield from _undeclared("rule", [("rule", requirement.rule)], rules, *at)
        named = enumerate(requirement.checks)
        yield from _undeclared("check of this case named", named, checks, *at, "checks")
