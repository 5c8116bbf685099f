"""One suite's part of the report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import astuple, replace

from shiphold.errors import InputError
from shiphold.gating.existing.redundancy import firings_in
from shiphold.judges.family import family_of
from shiphold.render.html.cases.book import book_of
from shiphold.render.html.cases.model import Book, Entry
from shiphold.render.html.cases.sides import Side, runs_of, sides_of
from shiphold.render.html.cases.written import suite_behind
from shiphold.render.html.report import figures
from shiphold.render.html.report.actions import next_actions
from shiphold.render.html.report.changes import Change, changes_of
from shiphold.render.html.report.conditions import conditions_of
from shiphold.render.outline import Outline, outline
from shiphold.render.production import Latest, latest_of
from shiphold.render.sheet import Block, Grid, Statement
from shiphold.render.views.redundancy import check_rates
from shiphold.scorecard.model import Reason, Scorecard
from shiphold.scorecard.trust.model import Safeguard
from shiphold.suite.loaded import Suite
from shiphold.trust.cases.coverage import Coverage, coverage_of
from shiphold.trust.cases.redundancy import Redundancy, redundancy_of
from shiphold.trust.cases.versions import History, Version
from shiphold.wording import count, some

_MOST_CHECKS, _MOST_VARIANTS = 50, 4
"""In the panel on checks, which reads the run again for each variant."""
_GROUNDS = {
    **dict.fromkeys(("cases_regressed", "suspect_cases"), "changes"),
    **dict.fromkeys(("below_threshold", "threshold_unproven", "limit_exceeded"), "bounds"),
    **dict.fromkeys(("over_budget", "metric_failed", "metric_missing"), "bounds"),
    **dict.fromkeys(("bound_open", "outvoted", "trade"), "bounds"),
    **dict.fromkeys(("too_few_finished", "unfinished", "retried", "gaps"), "operations"),
    **dict.fromkeys(("costs_more", "slower"), "operations"),
    **dict.fromkeys(("worse", "no_worse", "undecided", "passes_nothing"), "correctness"),
    **dict.fromkeys(("cases_unsound", "no_sound_case", "single_trial"), "safeguards"),
    **dict.fromkeys(("no_counted_check", "judge_changed", "judge_left_out"), "judges"),
    **dict.fromkeys(("provisional", "margin_narrowed"), "judges"),
}
"""The panel that a reason comes from."""


@dataclass(frozen=True)
class View:
    card: Scorecard
    outline: Outline
    sides: Sequence[Side]
    suite: Suite | None
    book: Book | None
    no_book: str | None
    """Why there is no list of cases."""
    with_text: bool

    @cached_property
    def panels(self) -> dict[str, str]:
        """The title of each panel that has data, in the page's order."""
        card = self.card
        every: dict[str, tuple[str, object]] = {
            "conditions": ("Conditions", True),
            "safeguards": ("Safeguards", card.safeguards),
            "validity": ("Validity", any(x is not None for x in astuple(card.validity))),
            "correctness": ("Correctness", self.correctness),
            "operations": ("Operations", self.operations),
            "bounds": ("Bounds", self.bounds),
            "changes": ("Gains and losses", any(each.cases for each in card.comparisons)),
            "matrix": ("Matrix", self.matrix),
            "flakiness": ("Flakiness", self.flaky),
            "coverage": ("Coverage", self.suite and self.suite.coverage),
            "discrimination": ("Discrimination", self.discrimination),
            "checks": ("Checks", self.checks),
            "judges": ("Judges", card.judges),
            **{key: (title, True) for key, (title, _) in self.production.items()},
            "cases": ("Cases", self.correctness),
            "next": ("Next actions", self.actions),
        }
        return {key: title for key, (title, data) in every.items() if data}

    @cached_property
    def production(self) -> dict[str, tuple[str, Latest]]:
        found = latest_of(self.suite.path, with_text=self.with_text) if self.suite else {}
        return {f"latest-{n}": each for n, each in enumerate(found.items(), 1)}

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each listed case is in the book."""
        return {entry.id: n for n, entry in enumerate(self.book.entries if self.book else ())}

    def shows_text_of(self, case: str) -> bool:
        entry = self.book.entries[self.places[case]] if self.book and case in self.places else None
        return self.with_text and entry is not None and not entry.is_holdout

    def panel_behind(self, message: str) -> str:
        """A sentence that is no reason lists cases."""
        code = next((r.code for r in self.card.reasons if r.message == message), None)
        return _GROUNDS.get(code, "conditions") if code else "cases"

    def as_sentence(self, text: str) -> str:
        """With a capital, unless it starts with a name."""
        word = text.partition(" ")[0].rstrip(":,")
        is_name = text.startswith((*self.card.variants, *self.card.judges)) or word in self.places
        return text if is_name or not word.isalpha() else text[0].upper() + text[1:]

    @property
    def families(self) -> str:
        """Of the models behind the variants."""
        asked = self.card.conditions.variants.values() if self.card.conditions else ()
        seen = (model for variant in self.card.variants.values() for model in variant.models)
        models = filter(None, [*(build.model for build in asked), *seen])
        return some(sorted({family_of(model) or "unknown" for model in models})) or "unknown"

    @property
    def deciding_first(self) -> list[Change]:
        return sorted(self.changes, key=lambda each: each.comparison.verdict != self.card.verdict)

    @cached_property
    def unmet(self) -> dict[str, Safeguard]:
        return {each.name: each for each in self.card.safeguards if each.status == "unmet"}

    @cached_property
    def changes(self) -> list[Change]:
        return changes_of(self.card, self.outline)

    @cached_property
    def correctness(self) -> figures.Correctness | None:
        return figures.correctness_of(self.card, self.sides, self.suite)

    @cached_property
    def operations(self) -> figures.Operations | None:
        shown = self.correctness
        return figures.operations_of(self.card, shown.categories) if shown else None

    @cached_property
    def matrix(self) -> figures.Matrix | None:
        is_matrix = any(run.manifest.matrix for run in runs_of(self.sides))
        return figures.matrix_of(list(self.card.variants)) if is_matrix else None

    @cached_property
    def flaky(self) -> list[Entry]:
        return [entry for entry in (self.book.entries if self.book else ()) if any(entry.flaky)]

    @cached_property
    def bounds(self) -> list[Grid]:
        return [grid for grid in self.outline.tables if grid.rows[0][0] == "bound"]

    @cached_property
    def coverage(self) -> Coverage | None:
        with suppress(InputError):
            return coverage_of(self.suite) if self.suite else None
        return None

    @cached_property
    def discrimination(self) -> Redundancy | None:
        """None unless two variants were measured on some case."""
        cases = {case: info for side in self.sides for case, info in side.infos.items()}
        with suppress(InputError):
            return redundancy_of(History([*map(_version, self.sides)], cases), self.suite)
        return None

    @cached_property
    def checks(self) -> list[Block]:
        """How often each fails a trial of each variant, unless every case has the same one."""
        blocks: list[Block] = []
        for name, side in zip(self.card.variants, self.sides[:_MOST_VARIANTS], strict=False):
            if len(found := firings_in(side.source.runs, side.variant, side.grading)) < 2:
                break
            blocks += [Statement(f"In the trials of {name}:"), check_rates(found[:_MOST_CHECKS])]
        return blocks

    @cached_property
    def actions(self) -> list[Statement]:
        steps = next_actions(self.card, self.suite, self.coverage, self.discrimination)
        return [Statement(self.as_sentence(why), next=step) for step, why in steps.items()]

    @property
    def conditions(self) -> Iterator[tuple[str, str]]:
        return conditions_of(self.card)


def view_of(card: Scorecard, with_text: bool, share: float) -> View:
    """`share` is the part of the page's room that this suite's cases may take."""
    card = card if with_text else _unquoted(card)
    try:
        sides = sides_of(card)
        suite = suite_behind(runs_of(sides))
        book = book_of(card, sides, suite, with_text, share)
    except (InputError, OSError) as error:
        return View(card, outline(card), [], None, None, str(error), with_text)
    return View(card, outline(card), sides, suite, book, None, with_text)


def _version(side: Side) -> Version:
    version = Version(side.variant)
    for case, marks in side.marks.items():
        if known := sum(map(marks.count, "pfu")):
            version.trials[case], version.successes[case] = known, marks.count("p")
    return version


def _unquoted(card: Scorecard) -> Scorecard:
    """A hook's error and a change to the gate are all that a scorecard itself can quote."""

    def unquoted(reasons: list[Reason]) -> list[Reason]:
        return [
            replace(each, message="the setup hook failed") if each.code == "setup_failed" else each
            for each in reasons
        ]

    changed = f"{count(len(card.gate_changes), 'change')}, which the report with text lists."
    return replace(
        card,
        reasons=unquoted(card.reasons),
        comparisons=[replace(each, reasons=unquoted(each.reasons)) for each in card.comparisons],
        gate_changes=[changed] * bool(card.gate_changes),
    )
