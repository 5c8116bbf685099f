"""From the conversations of one task to a redacted case and its recordings."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from shiphold import values
from shiphold.drafting.conversation import Conversation
from shiphold.drafting.expectation import Expecter, right_calls
from shiphold.drafting.folder import PLAIN_ID, DraftsFolder
from shiphold.drafting.tools import Tools
from shiphold.exchange import ToolCall
from shiphold.formats.tree import MAX_DEPTH
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.privacy.redact import Redactor
from shiphold.records.traffic.fakes import call_key
from shiphold.records.traffic.recordings import Recording, question_hash
from shiphold.runner.replies import is_too_deep
from shiphold.suite.schema.declared import CaseSet, Provenance
from shiphold.suite.schema.suite_file import Case

MOST_BYTES = 4 * 2**20
TAG = "drafted"
_OBSERVED = "Observed. The checks come from the expected outcome in the export."
_TO_CONFIRM = "Draft. The checks ask for what production did. Confirm that it was right."


class LeftOut(Exception):
    """No case can be drafted. The argument is the code of the reason."""


class Drafter:
    """`keys` is the folder whose key makes the placeholders."""

    def __init__(
        self, drafts: DraftsFolder, keys: TrustFolder, tools: Tools, tool_names: Iterable[str]
    ) -> None:
        self._drafts, self._tools = drafts, tools
        self._redact = Redactor(keys, drafts.suite.secret_sources()).redact
        self.changing: list[str] = sorted(self._redact(tools.having("changes", tool_names)))
        self._expecter = Expecter(tools, self.changing, drafts.suite.settings.judge is not None)

    def draft(
        self, task: Sequence[Conversation], set: CaseSet | None, tags: Sequence[str] = ()
    ) -> Case | None:
        """The new case, or None if the task was drafted before. Raises LeftOut."""
        _require_fit(task)
        # All at once, so that what is hidden in one place is hidden alike in every other.
        talks = msgspec.convert(self._redact(task), list[Conversation])
        model = self._model_among(talks)
        traces = [f"{each.import_hash[:16]}/{each.trace_id}" for each in talks if each.import_hash]
        if self._drafts.has(_id_of(model), traces):
            return None
        asked = replace(self._case(model, talks), set=set, tags=(TAG, *tags))
        if not (case := self._expecter.checked(asked, model)):
            raise LeftOut("nothing_to_check")
        self._drafts.add(case, [_recording(talk, case) for talk in talks], traces)
        return case

    def _model_among(self, talks: Sequence[Conversation]) -> Conversation:
        """The best one to write the case from. Of equals, the one that did the most usual thing."""
        if not (fit := [talk for talk in talks if not talk.flaw]):
            raise LeftOut(talks[0].flaw)
        usual = Counter(map(self._actions_of, fit))
        return max(
            fit, key=lambda t: (t.has_expectation, not t.has_failed, usual[self._actions_of(t)])
        )

    def _actions_of(self, talk: Conversation) -> str:
        actions = self._tools.actions(right_calls(talk))
        return values.fingerprint([self._expecter.pattern(call) for call in actions])

    def _case(self, model: Conversation, talks: Sequence[Conversation]) -> Case:
        is_draft, declared = not model.has_expectation, self._drafts.suite.categories
        return Case(
            id=_id_of(model),
            category=model.category if model.category in declared or not declared else None,
            input=model.input,
            followups=model.followups,
            description=_TO_CONFIRM if is_draft else _OBSERVED,
            provenance=Provenance(
                source=model.source,
                import_hash=model.import_hash,
                trace_id=model.trace_id,
                draft=is_draft,
            ),
            fakes=_fakes([model, *talks]),
        )


def _require_fit(talks: Sequence[Conversation]) -> None:
    """Refuse what would keep the whole suite from loading."""
    data = values.encode(talks)
    if len(data) > MOST_BYTES or is_too_deep(values.decode(data), most=MAX_DEPTH - 10):
        raise LeftOut("too_large")
    if any(isinstance(t.input, dict) and t.input.keys() & {"expect", "checks"} for t in talks):
        raise LeftOut("answer_in_input")


def _id_of(model: Conversation) -> str:
    """From redacted text only, since a guess at an address could be tested against its hash."""
    is_plain = model.task and PLAIN_ID.fullmatch(f"task-{model.task}")
    return f"task-{model.task}" if is_plain else f"case-{model.key[:10]}"


def _fakes(talks: Sequence[Conversation]) -> tuple[ToolCall, ...]:
    """The results of each call come from the first conversation that made it."""
    owners: dict[str, int] = {}
    return tuple(
        call
        for place, talk in enumerate(talks)
        for call in talk.calls
        if call.result is not None
        and owners.setdefault(call_key(call.name, call.args), place) == place
    )


def _recording(talk: Conversation, case: Case) -> Recording:
    return Recording(
        answers=question_hash(case.input, case.followups),
        trace_id=talk.trace_id,
        turns=talk.turns,
        models=talk.models,
        error=talk.error,
    )
