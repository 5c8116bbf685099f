"""Which cases and checks tell versions apart, and what to prune."""

from collections.abc import Iterator, Sequence

from shiphold.render.sheet import UNKNOWN, Block, Grid, Panel, Row, Sheet, Statement, rate_cell
from shiphold.trust.cases.prune import PairedTest, Proposal
from shiphold.trust.cases.redundancy import LEAST_DISCRIMINATING, CheckRates, Churn, Redundancy
from shiphold.trust.cases.versions import Firing
from shiphold.wording import count, percent, some

_MOST_ROWS = 15


def sheet(found: Redundancy | CheckRates) -> Sheet:
    if isinstance(found, CheckRates):
        alone = Statement("Telling cases apart takes the results of a second version of the agent.")
        panel = Panel("Checks", [check_rates(found.checks), alone])
        return Sheet("redundancy", f"1 version: {found.version}", [panel])
    panels = [
        Panel(None, [_versions(found), *_kinds(found), _telling(found)]),
        Panel("Checks", [check_rates(found.checks)]),
        Panel("The hardest fifth of the cases", [_churn(found.churn)]),
        Panel("Proposal", [*_proposal(found.proposal), *_notes(found)]),
    ]
    facts = f"{count(len(found.cases), 'case')}, {count(len(found.versions), 'version')}"
    return Sheet("redundancy", facts, panels)


def _versions(found: Redundancy) -> Grid:
    rows = [(v.name, f"{v.cases:,}", f"{v.trials:,}", some(v.sources, 2)) for v in found.versions]
    return Grid([("version", "cases", "trials", "from"), *rows])


def _kinds(found: Redundancy) -> Iterator[Statement]:
    fraction = found.discriminating_fraction
    yield Statement(
        f"{found.always_pass:,} always pass, {found.always_fail:,} always fail and "
        f"{found.discriminating:,} discriminate: {rate_cell(fraction)}."
    )
    if (fraction.value or 0) < LEAST_DISCRIMINATING:
        least = percent(LEAST_DISCRIMINATING)
        yield Statement(f"That is under {least}: most trials add nothing to a comparison.")


def _telling(found: Redundancy) -> Grid:
    cases = [case for case in found.cases if case.kind == "discriminating"]
    rows = [
        (case.case, *(UNKNOWN if rate is None else f"{rate:.0%}" for rate in case.rates))
        for case in cases[:_MOST_ROWS]
    ]
    more = f"And {len(cases) - len(rows):,} more. " if cases[_MOST_ROWS:] else ""
    header = ("discriminating case", *(version.name for version in found.versions))
    return Grid([header, *rows], f"{more}A flaky case can differ between versions by chance.")


def check_rates(checks: Sequence[Firing]) -> Block:
    if not checks:
        return Statement("These results do not say which checks failed.")
    rows = [
        (c.check, f"{c.trials:,}", f"{c.fired:,}", rate_cell(c.rate), f"{c.alone:,}", _remark(c))
        for c in checks
    ]
    silent = "Nothing failed, which says nothing about the checks." * (not checks[0].fired)
    return Grid([("check", "trials", "fired", "rate", "alone", ""), *rows], silent)


def _remark(check: Firing) -> str:
    if not check.fired:
        return "never fires"
    return f"always with {some(check.always_with, 3)}" if check.always_with else ""


def _churn(steps: Sequence[Churn]) -> Grid:
    rows: list[Row] = [("from", "to", "stayed", "left", "entered", "overlap")]
    for step in steps:
        sizes = (f"{len(cases):,}" for cases in (step.stayed, step.left, step.entered))
        overlap = UNKNOWN if step.overlap is None else percent(step.overlap)
        rows.append((step.earlier, step.later, *sizes, overlap))
    return Grid(rows)


def _proposal(proposal: Proposal) -> Iterator[Block]:
    lists = {
        "Prune {}, which passed every trial: {}.": proposal.prune,
        "Keep {} that passed every trial, to guard against regressions: {}.": proposal.guards,
        "Review {}, which every version fails: {}.": proposal.review,
    }
    if not proposal.prune:
        yield Statement("Prune nothing.")
    for text, cases in lists.items():
        if cases:
            yield Statement(text.format(count(len(cases), "case"), some(cases, 8)))
    if proposal.extend:
        yield Statement(f"Write harder cases for {some(proposal.extend)}: none discriminates.")
    if proposal.prune:
        yield _rechecks(proposal)


def _rechecks(proposal: Proposal) -> Grid:
    rows: list[Row] = [("", "", "cases", "gains", "losses", "McNemar p", "detectable effect")]
    for each in proposal.rechecks:
        rows.append((f"{each.earlier} to {each.later}", "now", *_test(each.whole)))
        rows.append(("", "pruned", *_test(each.pruned)))
    return Grid(
        rows,
        "Effects are in points of today's suite. A pruned case no longer guards against a new "
        "regression, and the pass rate of the rest is lower, so look at `threshold` again.",
    )


def _test(test: PairedTest) -> Row:
    counts = (f"{number:,}" for number in (test.cases, test.gains, test.losses))
    return *counts, f"{test.p_value:.3g}", f"{test.detectable_effect * 100:.1f}"


def _notes(found: Redundancy) -> Iterator[Statement]:
    if found.proposal.prune and not found.knows_cells:
        yield Statement("Guards were kept for categories only. For coverage cells, give --suite.")
    if cases := found.rewritten_cases:
        yield Statement(f"Counted only since they were rewritten: {some(cases)}.")
    if cases := found.unpaired_cases:
        yield Statement(
            f"Left out, as fewer than two versions were measured on them: {some(cases)}."
        )
