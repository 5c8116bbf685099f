"""A ship does not count once a later gate of the same two versions has said otherwise."""

from collections.abc import Iterable, Iterator

from shiphold.gating.auditing import record_once, source_of
from shiphold.records.audit_entry import Effect, Entry, Objection, Scored
from shiphold.release.evidence import Evidence, Side, subject_of
from shiphold.release.proposal import Proposal
from shiphold.runner.conditions import version_id
from shiphold.scorecard.subject import Subject

_FINISHED = ("finished", "max_agent_calls", "max_cost_usd")


def later_verdicts(
    subject: Subject, chosen: Evidence, gates: list[Evidence], proposal: Proposal
) -> Iterator[Objection]:
    """They are read from the audit log, so that deleting a run does not undo its verdict."""
    releases, source = proposal.releases, source_of(subject)
    for gate in gates:
        record_once(releases.path, subject if gate is chosen else subject_of(gate, proposal))
    record_once(releases.path, subject)
    pairs = {(_key(e.baseline), _key(e.candidate)) for e in (*gates, chosen) if e.baseline}
    verdicts = list(_verdicts_on(pairs, releases.log))
    own = next((at for at, (each, _) in enumerate(verdicts) if each.source == source), 0)
    last_of_each = {(each.run, each.started): (each, said) for each, said in verdicts[own:]}
    for each, said in last_of_each.values():
        if said != "ship" and each.source != source:
            message = f"a later verdict on the same two versions is {said}: {each.run}"
            effect: Effect = "block" if said == "block" else "undecided"
            yield Objection(effect, "later_verdict", message, proposal.next_run)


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
