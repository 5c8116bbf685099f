"""Reads a suite's standard, and refuses a name that the suite's own lists do not declare."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msgspec import UNSET

from shiphold.formats.documents import Document, open_document
from shiphold.suite.additions import AcceptedRule
from shiphold.suite.cases import WrittenCase
from shiphold.suite.convert import convert
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.declared import Rule
from shiphold.suite.schema.suite_file import Case, SuiteFile
from shiphold.wording import percent

_MOST_SHARE = 1.02
"""Rounded shares may add up to a little more than all."""


def standard_file(path: Path, written: SuiteFile) -> Path | None:
    return path.parent / written.standard if isinstance(written.standard, str) else None


def gather_standard(document: Document, written: SuiteFile) -> tuple[Rule, ...]:
    """The rules as written, then those accepted in review. What the suite says of an id stands."""
    accepted = {line.rule.id: line.rule for line in AcceptedRule.read(document.path)}
    if file := standard_file(document.path, written):
        document = _as_if_inline(file, document)
        written = convert(document, SuiteFile)
    own = written.standard
    assert not isinstance(own, str)
    document.require_distinct("rules", ids := [rule.id for rule in own], "standard")
    for index, rule in enumerate(own):
        at = ("standard", index, "categories")
        _require_declared(document, "category", rule.categories, written.categories, *at)
    return (*own, *(rule for rule in accepted.values() if rule.id not in ids))


def _as_if_inline(file: Path, suite: Document) -> Document:
    """The suite's `standard` and `categories`, with the lines of the file of rules."""
    is_there = file.suffix.lower() in (".yaml", ".yml", ".json") and file.is_file()
    if not is_there or not isinstance((rules := open_document(file)).value, list):
        message = f"`{file.name}` is no YAML or JSON file with a list of rules"
        raise suite.refuse(f"{message}. Name one, or list the rules here", "standard")
    value = {"standard": rules.value, "categories": suite.value.get("categories", {})}
    return Document(file, value, lambda steps: rules.line_of(steps[1:]))


def vet_declared(document: Document, suite: Suite, cases: Sequence[WrittenCase]) -> None:
    if not (suite.categories or suite.failure_modes or suite.coverage or suite.standard):
        return
    judges = list(judges_of(suite))
    _vet_categories(document, suite)
    _vet_failure_modes(document, suite, judges)
    entries = _vet_coverage(document, suite)
    rules = {rule.id for rule in suite.standard}
    for entry in cases:
        case, source = entry.case, entry.source
        for what, key, known in (
            ("category", "category", suite.categories),
            ("failure mode", "failure_modes", suite.failure_modes),
            ("coverage entry", "covers", entries),
            ("rule", "rules_not_applicable", rules),
        ):
            _require_declared(source, what, getattr(case, key), known, key)
        for index, requirement in enumerate(case.requirements):
            at, checks = ("requirements", index), check_names(case, suite.checks)
            checks += judges if "judge" in checks else ()
            _require_declared(source, "rule", requirement.rule, rules, *at, "rule")
            what = "check of this case named"
            source.require_known(what, requirement.checks, checks, *at, "checks")


def check_names(case: Case, shared: Sequence[Check]) -> list[str]:
    """What the checks of a case go by, without the numbers that tell namesakes apart."""
    own = [] if case.expect is UNSET else ["expect"]
    return own + [check.name or check.kind for check in (*case.checks, *shared)]


def _require_declared(
    source: Document, what: str, names: Iterable[str] | None, known: Collection[str], *at: str | int
) -> None:
    """A list that the suite does not declare leaves its names free."""
    if names and known:
        source.require_known(what, names, known, *at)


def _vet_categories(document: Document, suite: Suite) -> None:
    total = sum(category.share or 0 for category in suite.categories.values())
    if total > _MOST_SHARE:
        advice = "A request has one category, so they cannot be more than 100%"
        raise document.refuse(f"the shares add up to {percent(total)}. {advice}", "categories")
    for name, category in suite.categories.items():
        if isinstance(costs := category.cost_of_failure, dict):
            at = ("categories", name, "cost_of_failure")
            _require_declared(document, "failure mode", costs, suite.failure_modes, *at)


def _vet_failure_modes(document: Document, suite: Suite, judges: list[str]) -> None:
    checks: set[str] = set()
    # A check may be written only on cases that this checkout lacks.
    if suite.failure_modes and not suite.absent_holdout:
        cases = (*suite.cases, *suite.unaccepted)
        checks = {name for case in cases for name in check_names(case, suite.checks)} | {*judges}
    for name, mode in suite.failure_modes.items():
        source = document.at("failure_modes", name)
        _require_declared(source, "category", mode.categories, suite.categories, "categories")
        if not mode.draft:  # drafted cases may be deleted, and the last of some check with them
            _require_declared(source, "check named", mode.checks, checks, "checks")


def _vet_coverage(document: Document, suite: Suite) -> set[str]:
    """Returns the ids of the entries."""
    entries, at = suite.coverage.listed if suite.coverage else [], ("coverage", "entries")
    document.require_distinct("entries", ids := [entry.id for entry in entries], *at)
    for index, entry in enumerate(entries):
        for key in ("not_applicable", "planned"):
            modes, steps = getattr(entry, key), (*at, index, key)
            _require_declared(document, "failure mode", modes, suite.failure_modes, *steps)
    return set(ids)
