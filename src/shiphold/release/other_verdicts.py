"""The other verdicts on the same two versions, which a ship must not hide."""

import os
from collections.abc import Iterable, Iterator

from shiphold.gating.audit import record_once, source_of
from shiphold.records.audit_entry import Effect, Entry, Objection, Scored
from shiphold.release.evidence import Evidence, Side, subject_of
from shiphold.release.proposal import Proposal
from shiphold.runner.conditions import version_id
from shiphold.scorecard.subject import Subject

_FINISHED = ("finished", "max_agent_calls", "max_cost_usd")


class OtherVerdicts:
    """They are read from the audit log, so that deleting a run does not undo its verdict."""

    def __init__(
        self, subject: Subject, chosen: Evidence, gates: list[Evidence], proposal: Proposal
    ) -> None:
        self._proposal, self._cases = proposal, len(chosen.candidate.cases)
        releases, source = proposal.releases, source_of(subject)
        pairs = {(_key(e.baseline), _key(e.candidate)) for e in (*gates, chosen) if e.baseline}
        for gate in gates if pairs else ():
            record_once(releases.path, subject if gate is chosen else subject_of(gate, proposal))
        if pairs:
            record_once(releases.path, subject)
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
        """Gating afresh until it is green breaks the promise. A trial run or an outage does not."""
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
