"""The warning that a gate will probably hold. It is in the way of every gate, so it is rough."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shiphold.planning.chances import steady
from shiphold.planning.endings import End, endings
from shiphold.planning.forecast import Tariff
from shiphold.planning.history import Today, recent_history, shrinkage_of
from shiphold.planning.margin import narrowest_margin, suites_like
from shiphold.planning.shape import Shape
from shiphold.planning.trials import Trials, simulate
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import Manifest
from shiphold.runner.rig import Rig
from shiphold.scorecard.weighing.finding import FALSE_SHIP
from shiphold.stats.one_look import OneLook
from shiphold.wording import count, some

_GATES, _FOLDERS, _ATTEMPTS = 40, 12, 2000
_PROBABLY = 0.6
_MARGINS = (0.02, 0.03, 0.05, 0.08, 0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_PLAN = "See `shiphold plan`"


def hold_warning(manifest: Manifest, rig: Rig) -> str | None:
    """One line, if a new gate will probably hold an unchanged agent."""
    if manifest.conditions.baseline is None or manifest.resumes:
        return None
    return _on_evidence(manifest, rig.suite.path) or _on_judges(manifest, rig)


def _on_judges(manifest: Manifest, rig: Rig) -> str | None:
    """One check that counts, on any case, is enough for a headline."""
    judges, grader = manifest.conditions.judges, rig.grader
    if not judges or manifest.conditions.policy.gate.uncalibrated_judges == "count":
        return None
    if any(len(grader.kinds_of(case)) > len(grader.judges_for(case)) for case in rig.suite.cases):
        return None
    earned = {it.fingerprint for it in Trust.of(rig.suite.path).calibrations if not it.shortfalls}
    if any(judge.fingerprint in earned for judge in judges.values()):
        return None
    return f"not calibrated: {some(list(judges))}. Without another check, this gate will hold"


def _on_evidence(manifest: Manifest, suite_file: Path) -> str | None:
    conditions, caps = manifest.conditions, manifest.caps
    share = shrinkage_of(suite_file, {judge.id for judge in conditions.judges.values()})
    shape = replace(_shape_of(manifest), shrinkage=share).within(caps, price=None)
    if hopeless := _hopeless(shape):
        return hopeless
    if caps.max_cost_usd is None and _ample(shape, variance=0.25):
        return None
    today = Today(manifest.suite, conditions.cases, conditions.baseline or "")
    history = recent_history(today, folders=_FOLDERS, attempts=_ATTEMPTS)
    price = history.price(list(conditions.variants))
    shape, belief = shape.within(caps, price), history.belief or steady(shape.cases)
    if (hopeless := _hopeless(shape)) or _ample(shape, belief.variance):
        return hopeless
    trials = simulate(shape, suites_like(belief, _GATES))
    if endings(shape, trials).chance(End.HOLD) < _PROBABLY:
        return None
    agent = "an unchanged agent" if history.sources else "even a steady, unchanged agent"
    return f"this gate will probably hold {agent}. {_remedy(shape, trials)}{_PLAN}"


def _shape_of(manifest: Manifest) -> Shape:
    conditions, repeats = manifest.conditions, manifest.repeats
    cases, candidates = len(conditions.cases), len(conditions.variants) - 1
    shape = Shape(cases=cases, candidates=candidates, repeats=repeats, rules=conditions.policy.gate)
    # Taking every round to be stored can only spare a warning.
    return replace(shape, stored=np.full(cases, repeats.max)) if manifest.baseline_runs else shape


def _hopeless(shape: Shape) -> str | None:
    if shape.cases < shape.fewest_cases:
        cases = count(shape.fewest_cases, "case")
        return f"this gate cannot ship: its rules need at least {cases}. {_PLAN}"
    if not shape.affords(least := shape.calls(shape.repeats.min)):
        calls = count(least, "agent call")
        return f"this gate cannot ship: its first rounds take {calls}, over its cap. {_PLAN}"
    return None


def _ample(shape: Shape, variance: float) -> bool:
    """Whether a third of the ceiling would do at one look, so that nothing need be simulated."""
    pairs = shape.repeats.max * shape.cases * shape.ceiling_calls
    pairs //= 3 * max(1, shape.calls(shape.repeats.max))
    trials = np.array([max(2, pairs)])
    wins = np.ceil(trials * (0.5 - np.sqrt(max(0.0, 0.25 - variance)))).astype(int)
    evidence = OneLook(wins, trials, wins, trials, alpha=FALSE_SHIP / shape.candidates)
    return evidence.exceeds(-shape.applied.max_pass_drop)


def _remedy(shape: Shape, trials: Trials) -> str:
    wider = [margin for margin in _MARGINS if margin > shape.rules.max_pass_drop]
    if margin := narrowest_margin(shape, trials, margins=wider):
        return f"Its ceiling suits a `max_pass_drop` of about {margin}. "
    if needed := Tariff(price=None).ceiling(endings(shape.unbounded(), trials)):
        rounds, calls = count(needed.rounds, "round"), count(needed.agent_calls, "agent call")
        return f"Its margin needs a ceiling of about {rounds} and {calls}. "
    return ""
