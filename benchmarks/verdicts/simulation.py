"""One gate or comparison on simulated agents. Only the agents and the runner are stood in for."""

from dataclasses import dataclass, field

import numpy as np

from shiphold.exchange import Outcome
from shiphold.gating import steering
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Policy, Repeats
from shiphold.records.table import Table
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.subject import Subject
from shiphold.suite.policy_schema import Rules

SEQUENTIAL = Repeats(2, 100, exact=False)


@dataclass(frozen=True)
class Agent:
    """A simulated agent: for each case, its chance of success."""

    success: np.ndarray
    timeouts: float = 0.0
    """The share of its failures that are timeouts rather than wrong answers."""
    unmeasured: float = 0.0
    """The chance that a trial is lost to the provider, after all its retries."""
    check_errors: float = 0.0
    """The chance that the check of a wrong answer errs."""


@dataclass(frozen=True)
class Scenario:
    baseline: Agent
    candidates: tuple[Agent, ...]
    repeats: Repeats = SEQUENTIAL
    rules: Rules = field(default_factory=Rules)
    trials: tuple[int, int] | None = None
    """With this, results are compared: each case has between these many trials on each side."""

    @property
    def agents(self) -> dict[str, Agent]:
        return {"baseline": self.baseline} | {f"c{i}": c for i, c in enumerate(self.candidates)}


def simulate(scenario: Scenario, rng: np.random.Generator) -> Scorecard:
    agents, policy = scenario.agents, Policy(scenario.rules)
    ids = [str(case) for case in range(len(scenario.baseline.success))]
    table = Table(agents, ids, has_reruns=True)
    subject = Subject(
        name="simulated",
        table=table,
        cases={},
        policy=policy,
        baseline="baseline",
        candidates=tuple(agents)[1:],
        repeats=scenario.repeats,
        gated=scenario.trials is None,
        single_trial=True,
    )

    def play(variant: str, trial: int, cases: np.ndarray) -> None:
        for case, outcome, passed in _draw(agents[variant], cases, rng):
            table.add(
                Attempt(
                    variant=variant,
                    case=ids[case],
                    trial=trial,
                    attempt=1,
                    outcome=outcome,
                    passed=passed,
                )
            )

    if scenario.trials is None:
        batch = steering.first_batch(subject)
        while batch:
            for trial, sides in batch.trials.items():
                for variant, cases in sides.items():
                    play(variant, trial, cases)
            batch = steering.next_batch(subject)
    else:
        fewest, most = scenario.trials
        for variant in agents:
            counts = rng.integers(fewest, most + 1, len(ids))
            for trial in range(most):
                play(variant, trial, counts > trial)

    return score(subject, agent_calls=sum(len(c.attempts) for c in table.variants.values()))


_ENDINGS = [
    (Outcome.PROVIDER_ERROR, None),
    (Outcome.OK, True),
    (Outcome.TIMEOUT, None),
    (Outcome.OK, None),
    (Outcome.OK, False),
]


def _draw(agent: Agent, wanted: np.ndarray, rng: np.random.Generator):
    cases = np.flatnonzero(wanted)
    luck = rng.random((4, len(cases)))
    chances = agent.unmeasured, agent.success[cases], agent.timeouts, agent.check_errors
    endings = np.select([draw < p for draw, p in zip(luck, chances, strict=True)], range(4), 4)
    return [(case, *_ENDINGS[e]) for case, e in zip(cases.tolist(), endings.tolist(), strict=True)]
