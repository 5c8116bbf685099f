"""An agent that says again what was recorded. Each recording is one trial, and is played once."""

from shiphold.agents.base import Agent
from shiphold.exchange import Outcome, Reply, Request, Usage, failed
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger
from shiphold.records.traffic.recordings import Recording, question_hash, recordings_folder
from shiphold.suite.loaded import Suite
from shiphold.wording import count

_FREE = Usage(cost_usd=0.0)


class ReplayAgent(Agent):
    def __init__(self, suite: Suite) -> None:
        folder = recordings_folder(TrustFolder.of(suite.files[0]))
        self._cases = {str(case.id): case for case in suite.cases}
        self._files = {file.stem: file for file in folder.glob("*.jsonl")}
        counts = [len(self._recordings(case)) for case in self._cases]
        if not any(counts):
            raise ValueError(
                "none of these cases has a recording to replay. Draft some with: "
                f"shiphold cases draft {suite.path}"
            )
        self.rounds = min(filter(None, counts))
        """How many rounds every recorded case can play."""

    async def call(self, request: Request) -> Reply:
        recordings = self._recordings(request.case)
        if request.trial >= len(recordings):
            have = count(len(recordings), "recording")
            message = f"the case has {have} of its present input, and none is played twice"
            return failed(Outcome.NOT_RECORDED, message)
        turn = len(request.history)
        is_last = turn == len(self._cases[request.case].followups)
        return _reply(recordings[request.trial], turn, is_last)

    def _recordings(self, id: str) -> list[Recording]:
        case = self._cases[id]
        asked = question_hash(case.input, case.followups)
        stored = Ledger(self._files[id], Recording) if id in self._files else ()
        return [recording for recording in stored if recording.answers == asked]


def _reply(recording: Recording, turn: int, is_last: bool) -> Reply:
    """A recording may have more turns than its case, or fewer. The last call gives what is left."""
    if is_last and recording.error:
        return Reply(outcome=Outcome.CRASHED, error=recording.error, usage=_FREE)
    so_far = recording.turns[: None if is_last else turn + 1]
    calls = [call for each in so_far[turn:] for call in each.tool_calls or ()]
    said = next((each.output for each in reversed(so_far) if each.output not in (None, "")), None)
    if said is None and not calls and (turn or not is_last):
        said = "(no text was recorded)"  # An empty reply would end the trial before its time.
    return Reply(
        said,
        tool_calls=calls,
        usage=_FREE,
        model_ids=recording.models or None,
        trace_id=recording.trace_id,
    )
