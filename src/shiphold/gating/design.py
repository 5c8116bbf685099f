"""The design of a new run: which variants, how many rounds, and within what caps."""

import math
from collections.abc import Sequence

from shiphold.errors import InputError
from shiphold.gating.options import Options
from shiphold.records.manifest import Caps, Command, Manifest, Repeats
from shiphold.scorecard.weighing.finding import FALSE_SHIP
from shiphold.scorecard.weighing.scope import SCREENS
from shiphold.stats.mixture import fewest_values
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import MAX_REPEATS, RepeatRange, Variant
from shiphold.wording import count, dollars, suggest

RUN_REPEATS = 5
GATE_ROUNDS, GATE_TRIALS = 20, 1000

_NO_BASELINE = """a gate compares a candidate with a baseline, and there is only one variant. Either
{from_git}  - take it from a run of the old version:  shiphold gate SUITE --baseline-run RUN
  - list both in the suite:  variants: [{{name: current, ...}}, {{name: candidate, ...}}]
  - or run each version by itself, then:  shiphold compare BASELINE_RUN CANDIDATE_RUN"""
_FROM_GIT = "  - take the baseline from git:  shiphold gate SUITE --against main\n"


def choose_variants(
    command: Command, suite: Suite, options: Options
) -> tuple[str | None, list[Variant]]:
    """The baseline's name, if there is to be a comparison, and the variants to run."""
    everyone = [variant.name for variant in suite.variants]
    if command == "run":
        if options.baseline or options.candidate:
            raise InputError("`run` compares nothing. Use `gate`, or choose with --variant")
        return None, find_variants(suite, options.variant or everyone)
    baseline = options.baseline or suite.baseline
    wanted = (*options.candidate, *options.variant) or everyone
    if len(variants := find_variants(suite, [baseline, *wanted])) < 2:
        from_git = "" if has_served_baseline(suite) else _FROM_GIT
        raise InputError(_NO_BASELINE.format(from_git=from_git), suite.path)
    return baseline, variants


def has_served_baseline(suite: Suite) -> bool:
    """Whether the baseline is behind a URL, where no commit can give its older version."""
    return any(v.agent and v.agent.http for v in suite.variants if v.name == suite.baseline)


def choose_candidates(suite: Suite, options: Options) -> list[Variant]:
    """The variants to run beside a baseline that is not one of the suite's."""
    return find_variants(suite, (*options.candidate, *options.variant)) or list(suite.variants)


def require_population(suite: Suite, candidates: int) -> None:
    """With too few cases, a claim about others like them fails even if every trial passes."""
    rules = suite.settings.gate
    needed = fewest_values(rules.max_pass_drop, FALSE_SHIP / candidates)
    if rules.claim == "population" and len(suite.cases) < needed:
        message = (
            f"`gate.claim: population` cannot ship with fewer than {count(needed, 'case')} at this "
            f"margin, and this run has {len(suite.cases):,}. Add cases, raise "
            "`gate.max_pass_drop`, or make the claim about the suite"
        )
        raise refuse_at(suite, message, key="gate")


def find_variants(suite: Suite, names: Sequence[str]) -> list[Variant]:
    known = {variant.name: variant for variant in suite.variants}
    if unknown := [name for name in names if name not in known]:
        message = f"there is no variant `{unknown[0]}`. {suggest(unknown[0], known)}"
        raise InputError(message, suite.path)
    return [known[name] for name in dict.fromkeys(names)]


def choose_repeats(command: Command, suite: Suite, options: Options) -> Repeats:
    written = options.exact_repeats or suite.settings.repeats or RepeatRange()
    if isinstance(written, int):
        if options.max_repeats and command == "gate":
            raise InputError(
                "--max-repeats needs `repeats` to be a range, such as {min: 2, max: 20}"
            )
        return Repeats.exactly(options.max_repeats or written)
    ceiling = options.max_repeats or written.max
    if ceiling is not None and ceiling < written.min:
        raise InputError(f"--max-repeats is below the least number of rounds, {written.min}")
    if command == "run":
        return Repeats.exactly(min(max(RUN_REPEATS, written.min), ceiling or MAX_REPEATS))
    usual = max(GATE_ROUNDS, math.ceil(GATE_TRIALS / len(suite.cases)), written.min)
    return Repeats(written.min, ceiling or usual, exact=False)


def choose_caps(suite: Suite, options: Options) -> Caps:
    settings = suite.settings
    return Caps(
        max_cost_usd=options.max_cost_usd or settings.max_cost_usd,
        max_agent_calls=options.max_agent_calls or settings.max_agent_calls,
    )


def describe(manifest: Manifest) -> str:
    """The ceiling of a run, to be shown before anything is spent."""
    cases, variants = len(manifest.conditions.cases), len(manifest.conditions.variants)
    repeats, caps = manifest.repeats, manifest.caps
    rounds = (
        count(repeats.max, "round") if repeats.exact else f"{repeats.min} to {repeats.max} rounds"
    )
    calls = cases * variants * repeats.max
    if manifest.conditions.baseline and manifest.conditions.policy.gate.flaky == "exclude":
        rounds += f" and {SCREENS} baseline trials a case to find flaky ones"
        calls += cases * SCREENS
    ceiling = f"{count(calls, 'agent call')}, plus retries"
    ceiling += " and reruns" if manifest.command == "gate" else ""
    if caps.max_agent_calls is not None and caps.max_agent_calls <= calls:
        ceiling = count(caps.max_agent_calls, "agent call")
    if caps.max_cost_usd is not None:
        ceiling += f", within {dollars(caps.max_cost_usd)}"
    size = f"{count(cases, 'case')} × {count(variants, 'variant')}"
    return f"{manifest.suite}: {size}, {rounds}; at most {ceiling}"
