"""The trials of cases whose verdict moved from one version of the agent to another."""

from collections import Counter, defaultdict

from shiphold.errors import InputError
from shiphold.trust.people.pool import Pool, Sighting

Side = list[Sighting]


def moved_trials(pool: Pool) -> set[str]:
    """Between the newest run's baseline and its candidates, or else between the last two runs."""
    baseline, *candidates = _sides(pool)
    before = _verdicts(baseline)
    moved = set()
    for candidate in candidates:
        after = _verdicts(candidate)
        cases = {case for case in before.keys() & after.keys() if before[case] != after[case]}
        moved |= {seen.id for seen in (*baseline, *candidate) if seen.attempt.case in cases}
    return moved


def _sides(pool: Pool) -> list[Side]:
    newest = [_variants(pool, place) for place in range(len(pool.runs))[-2:]]
    if newest and len(newest[-1]) > 1:
        return newest[-1]
    if len(newest) == 2 and all(newest):
        return [newest[0][0], newest[1][0]]
    raise InputError(
        "--changed needs two versions of the agent on today's cases. Name a gate's run, or two runs"
    )


def _variants(pool: Pool, place: int) -> list[Side]:
    """The trials of each variant of a run, with the baseline first."""
    run, sides = pool.runs[place], defaultdict[str, Side](list)
    for seen in pool.sightings:
        if seen.run is run:
            sides[seen.attempt.variant].append(seen)
    baseline = run.manifest.conditions.baseline
    return [sides[name] for name in sorted(sides, key=lambda name: name != baseline)]


def _verdicts(side: Side) -> dict[str, bool]:
    """Whether most trials of each case passed."""
    lead: Counter[str] = Counter()
    for seen in side:
        lead[seen.attempt.case] += 1 if seen.attempt.passed else -1
    return {case: votes > 0 for case, votes in lead.items()}
