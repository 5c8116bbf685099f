"""What a person may accept with a promotion, and an unattended job may not."""

from collections.abc import Iterator

from shiphold.gating.baselines.policy_changes import loosened_policy
from shiphold.records.audit_entry import Moved, Terms
from shiphold.release.conditions import Condition, unruled
from shiphold.release.proposal import Proposal


def looser_terms(proposal: Proposal) -> Iterator[str]:
    """How the suite asks less than it did at the alias's last promotion."""
    moves = (e.detail for e in proposal.releases.log if isinstance(e.detail, Moved))
    earlier = [each.terms for each in moves if each.terms and each.alias == proposal.request.alias]
    if earlier:
        yield from loosened_policy(earlier[-1].policy, proposal.policy)
        yield from _looser_conditions(earlier[-1], proposal.terms)


def _looser_conditions(then: Terms, now: Terms) -> Iterator[str]:
    was, today = ([*map(Condition.parse, each.conditions)] for each in (then, now))
    for lost in (old for old in was if not any(new.implies(old) for new in today)):
        yield f"The condition `{lost.text}` was removed or loosened."
    still = unruled(today, now.policy)
    for freed in (bound for bound in unruled(was, then.policy) if bound not in still):
        yield f"`{freed.metric}` may now be worse than the incumbent's."
