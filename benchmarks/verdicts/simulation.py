"""One gate or comparison on simulated agents. Only the agents and the runner are stood in for."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.verdicts import judges
from benchmarks.verdicts.agents import Agent
from shiphold.gating import steering
from shiphold.gating.stored.trials import split_stored
from shiphold.records.attempt import Attempt
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import Policy, Repeats
from shiphold.records.table import Table
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.subject import Subject
from shiphold.suite.schema.policy import Rules

SEQUENTIAL = Repeats(2, 100, exact=False)


@dataclass(frozen=True)
class Scenario:
    baseline: Agent
    candidates: tuple[Agent, ...]
    repeats: Repeats = SEQUENTIAL
    rules: Rules = field(default_factory=Rules)
    stored_rounds: int = 0
    trials: tuple[int, int] | None = None
    """With this, results are compared: each case has between these many trials on each side."""
    judge: judges.Judge | None = None
    """With this, it is the only check."""

    def cast(self, rng: np.random.Generator) -> dict[str, Agent]:
        """Under a claim about a population, each run has its own sample of the cases."""
        agents = {"baseline": self.baseline} | {f"c{i}": c for i, c in enumerate(self.candidates)}
        if self.rules.claim == "suite":
            return agents
        size = len(self.baseline.success)
        sample = rng.integers(size, size=size)
        return {name: agent.on(sample) for name, agent in agents.items()}


def simulate(scenario: Scenario, rng: np.random.Generator) -> Scorecard:
    agents, policy = scenario.cast(rng), Policy(scenario.rules)
    ids = [str(case) for case in range(len(scenario.baseline.success))]
    judge, panel = scenario.judge, {judges.NAME: judges.INFO} if scenario.judge else {}
    least = None if scenario.trials else scenario.repeats.min
    table = Table(agents, ids, least_rounds=least, named=policy.named_metrics, judges=panel)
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
        judges=panel,
        trust=judge.calibrate(rng) if judge else Trust(),
    )

    def play(batch: steering.Batch, *, stored: bool = False) -> None:
        for trial, sides in batch.trials.items():
            for variant, wanted in sides.items():
                cases, place = np.flatnonzero(wanted), {"variant": variant, "trial": trial}
                for case, fields in zip(
                    cases.tolist(), agents[variant].answer(cases, rng), strict=True
                ):
                    seen = judge.grade(fields, rng) if judge else fields
                    table.add(Attempt(case=ids[case], attempt=1, stored=stored, **place, **seen))

    if scenario.trials is None:
        batch = steering.first_batch(subject) or steering.next_batch(subject)
        while batch:
            stored, fresh = split_stored(
                batch, "baseline", np.full(len(ids), scenario.stored_rounds)
            )
            play(stored, stored=True)
            play(fresh)
            batch = steering.next_batch(subject)
    else:
        fewest, most = scenario.trials
        counts = {name: rng.integers(fewest, most + 1, len(ids)) for name in agents}
        play(steering.Batch({t: {name: n > t for name, n in counts.items()} for t in range(most)}))
    return score(subject, agent_calls=sum(len(column.made) for column in table.variants.values()))
