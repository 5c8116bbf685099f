"""An answer that the suite failed, accepted as another right wording."""

from shiphold.errors import InputError
from shiphold.records.privacy.redact import redact
from shiphold.trust.cases.accepting import accept_wording
from shiphold.trust.people.causes import add_cause
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.disputes import opinion_on
from shiphold.values import as_text
from shiphold.wording import clip


def accept_answer(desk: Desk, trial: str, by: str) -> list[str]:
    """The faults that its screen found. With any, a check is at fault, and an engineer is told."""
    if not desk.suite.variants:
        raise InputError("this case is in a file of outputs, which takes no wordings. Give a cause")
    if not opinion_on(desk, trial).passed:
        raise InputError("people have not passed this trial, so its answer is no right wording")
    t = desk.trial(trial).transcript
    if redact(t.output, desk.folder) != t.output or "[secret:" in as_text(t.output):
        raise InputError(
            "this answer holds a secret or a personal detail, and a wording is committed. "
            "Give a cause instead"
        )
    found = accept_wording(desk.suite, t.case, t.output, by, t.tool_calls, t.before, t.after)
    if not found.is_accepted:  # the faults may quote the agent, so the committed note has none
        add_cause(desk, trial, by, "check", "A check rejects this answer even as a wording.")
    return [clip(desk.secrets.scrub_text(fault), 300) for fault in found.faults]
