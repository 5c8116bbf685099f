"""What the audit log has against a proposal, or leaves for a person to sign off."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from shiphold.gating.audit import record_once, source_of
from shiphold.gating.baselines.policy_changes import loosened_policy
from shiphold.records.audit_entry import Effect, Entry, Moved, Objection, Scored, Terms
from shiphold.release.committed import ever_committed
from shiphold.release.conditions import Condition, no_worse
from shiphold.release.evidence import Evidence, Side, subject_of
from shiphold.release.proposal import Proposal
from shiphold.runner.conditions import version_id
from shiphold.scorecard.subject import Subject
from shiphold.wording import some

_FINISHED = ("finished", "max_agent_calls", "max_cost_usd")


def log_objections(proposal: Proposal) -> Iterator[Objection]:
    alias, incumbent = proposal.request.alias, proposal.incumbent
    if incumbent is None and (sign := _sign_of_release(proposal)):
        message = f"{alias} seems to have been lost: {sign}"
        step = "put it back, or start anew with --first --force --reason TEXT"
        yield Objection("unmeasured", "alias_lost", message, step)
    anchor = proposal.pointer.entry if proposal.pointer else None
    if flaws := proposal.releases.log.verify([anchor] if anchor else []).flaws:
        message = f"the audit log cannot be trusted: {flaws[0].message}"
        step = f"pull or restore {proposal.releases.log.path} with git"
        yield Objection("unmeasured", "log_damaged", message, step)


def _sign_of_release(proposal: Proposal) -> str | None:
    """After a rename, a deletion or a change of registry, `--first` would let anything in."""
    log, alias = proposal.releases.log, proposal.request.alias
    if proposal.moves:
        return f"the audit log last moved it to {proposal.moves[-1].name}"
    place = log.folder.parent
    stems = {file.stem for file in place.iterdir() if file.is_file()}
    orphans = [str(each) for each in place.glob(f"*{log.folder.suffix}") if each.stem not in stems]
    if orphans and not proposal.releases.pointers():
        return f"{some(orphans)} has no suite. If this one was renamed, move it to {log.folder}"
    if any(isinstance(e.detail, Moved) and e.detail.alias == alias for e in ever_committed(log)):
        return f"an earlier commit of {log.folder} has promotions to it"
    return None


def looser_terms(proposal: Proposal) -> Iterator[str]:
    """How the suite asks less than it did at the alias's last promotion."""
    if earlier := [each.terms for each in proposal.moves if each.terms]:
        yield from loosened_policy(earlier[-1].policy, proposal.policy)
        yield from _looser_conditions(earlier[-1], proposal.terms)


def _looser_conditions(then: Terms, now: Terms) -> Iterator[str]:
    was, today = ([*map(Condition.parse, each.conditions)] for each in (then, now))
    for lost in (old for old in was if not any(new.implies(old) for new in today)):
        yield f"The condition `{lost.text}` was removed or loosened."
    still = no_worse(today, now.policy)
    for freed in (bound for bound in no_worse(was, then.policy) if bound not in still):
        yield f"`{freed.metric}` may now be worse than the incumbent's."


class OtherVerdicts:
    """Those on the same two versions that are no ship, before and after the chosen one.

    They are read from the log, so that deleting a run does not undo its verdict.
    """

    def __init__(
        self, subject: Subject, chosen: Evidence, gates: list[Evidence], proposal: Proposal
    ) -> None:
        self._proposal, self._cases = proposal, len(chosen.candidate.cases)
        releases, source = proposal.releases, source_of(subject)
        pairs = {(_key(e.baseline), _key(e.candidate)) for e in (*gates, chosen) if e.baseline}
        if pairs:  # a gate that was made elsewhere is not in the log yet
            others = (subject_of(gate, proposal) for gate in gates if gate is not chosen)
            for made in chain(others, [subject]):
                record_once(releases.path, made)
        verdicts = list(_verdicts_on(pairs, releases.log))
        own = next((at for at, (each, _) in enumerate(verdicts) if each.source == source), 0)
        last_of_each = {(each.run, each.started): at for at, (each, _) in enumerate(verdicts)}
        against = {
            at: (each, said)
            for at, (each, said) in enumerate(verdicts)
            if last_of_each[each.run, each.started] == at
            if said != "ship" and each.source != source
        }
        self._earlier = [verdict for at, verdict in against.items() if at < own]
        self._later = [verdict for at, verdict in against.items() if at >= own]

    def later(self) -> Iterator[Objection]:
        for each, said in self._later:
            message = f"a later verdict on the same two versions is {said}: {self._place(each)}"
            effect: Effect = "block" if said == "block" else "undecided"
            yield Objection(effect, "later_verdict", message, self._proposal.next_run)

    def earlier(self) -> Iterator[str]:
        """Gating again until it ships inflates the error rate. A sample or an outage does not."""
        for each, said in self._earlier:
            is_whole = each.hold != "unmeasured" and each.scores[0].cases >= self._cases
            if said == "block" or is_whole:
                yield f"An earlier verdict on the same two versions is {said}: {self._place(each)}."

    def _place(self, scored: Scored) -> str:
        return os.path.relpath(self._proposal.releases.path.parent / (scored.run or ""))


def _verdicts_on(pairs: set[tuple[str, str]], log: Iterable[Entry]) -> Iterator[tuple[Scored, str]]:
    """Those of finished runs, in the order in which their trials began."""
    scored = [(e.detail.started or e.at, e.detail) for e in log if isinstance(e.detail, Scored)]
    for _, each in sorted(scored, key=lambda timed: timed[0]):
        keys = {score.variant: score.version or score.variant for score in each.scores}
        for pair in each.pairs if each.stop in _FINISHED else ():
            if (keys[pair.baseline], keys[pair.candidate]) in pairs:
                yield each, pair.verdict


def _key(side: Side) -> str:
    return version_id(side.build) if side.build else side.variant
