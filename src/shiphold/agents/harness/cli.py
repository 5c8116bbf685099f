"""What a harness needs from each CLI: how to start it, and how to read what it prints."""

from collections import deque
from typing import Any, ClassVar

from msgspec import convert
from msgspec.structs import replace

from shiphold import values
from shiphold.agents.harness.bills import Bill
from shiphold.exchange import TOO_CROWDED, Outcome, Reply, ToolCall, failed
from shiphold.llm.pace import LONGEST_PAUSE
from shiphold.llm.refusals import outcome_of_refusal
from shiphold.llm.wire import Json
from shiphold.sandbox.boxes.box import Command
from shiphold.sandbox.process import Finished
from shiphold.suite.schema.harness import HarnessKeys
from shiphold.wording import clip

RETRIES = 2
"""Left alone, a CLI would retry a provider's refusal until the timeout, which is its own fault."""
LONGEST_WAIT = 15.0


class Cli:
    """One run of a CLI, which takes its prompt on stdin and prints a line of JSON an event."""

    PACKAGE: ClassVar[str]
    MAKERS_API: ClassVar[str]
    KEY_VARIABLE: ClassVar[str]
    LIMITS: ClassVar[tuple[str, ...]] = ()
    """The keys of the suite that it can enforce."""
    BILLS_WHOLE_SESSION: ClassVar[bool] = False
    """Whether the usage of a follow-up includes that of the calls before it."""

    def __init__(self) -> None:
        self.text = ""
        self.models: set[str] = set()
        self.bills: list[Bill] | None = None
        self.ending: Reply | None = None
        """How it said that it ended."""
        self.abandoned: Reply | None = None
        """Why it is not worth waiting for."""
        self.retrying: Reply | None = None
        """The provider's refusal, if that is the last thing that it reported."""
        self._calls: dict[str, ToolCall] = {}
        self._has_started = False
        self._remarks: deque[str] = deque(maxlen=5)

    @staticmethod
    def start(program: str, keys: HarnessKeys, resumes: bool) -> Command:
        """Raises ValueError for settings that cannot be written."""
        raise NotImplementedError

    def read(self, event: Json) -> None:
        raise NotImplementedError

    def read_remark(self, text: str) -> None:
        self._remarks.append(clip(text, 2000))

    def take(self, line: bytes) -> None:
        if values.is_crowded(line):
            self.abandoned = TOO_CROWDED
            return None
        text = line.decode(errors="replace")
        try:
            event = values.decode(line)
        except values.NOT_JSON:
            event = None
        if not isinstance(event, dict):
            return self.read_remark(text)
        self._has_started, self.retrying = True, None
        try:
            self.read(event)
        except (*values.NOT_JSON, LookupError, AttributeError, OverflowError) as error:
            # To skip it could hide a tool call from the checks.
            cause = f"an event has a form that is not known ({error!r}): {clip(text, 200)}"
            self.abandoned = failed(Outcome.HARNESS_ERROR, cause)

    def reply(self, finished: Finished | None) -> Reply:
        """All but the usage and the scores. `finished` is None if it was abandoned."""
        return replace(
            self._outcome(finished),
            output=self.text or None,
            tool_calls=list(self._calls.values()),
            model_ids=sorted(self.models) or None,
        )

    def called(self, call: str, name: str, args: Any) -> None:
        self._calls[call] = ToolCall(convert(name, str), args)

    def returned(self, call: str, result: Any, *, is_error: bool) -> None:
        result = {"error": result or "it failed"} if is_error else result
        self._calls[call] = replace(self._calls[call], result=result)

    def waits(self, seconds: float, refusal: Reply) -> None:
        """A long wait is left to the runner, where it does not count against the agent."""
        self.retrying = refusal
        if seconds > LONGEST_WAIT:
            self.abandoned = replace(refusal, retry_after=min(seconds, LONGEST_PAUSE))

    def _outcome(self, finished: Finished | None) -> Reply:
        if finished is None:
            assert self.abandoned is not None
            return self.abandoned
        if finished.flooded:
            return failed(Outcome.UNPARSEABLE, "it printed more than can be stored")
        if self.ending and (self.ending.outcome is not Outcome.OK or finished.status == 0):
            return self.ending
        cause = replace(finished, stderr=finished.stderr or "\n".join(self._remarks)).complaint
        if not self._has_started:
            return failed(Outcome.HARNESS_ERROR, f"before its first event, the CLI {cause}")
        return failed(Outcome.CRASHED, f"without finishing, the CLI {cause}")


def refused(status: int | None, message: str) -> Reply:
    return failed(outcome_of_refusal(status, message), message)


def options(**named: object) -> list[str]:
    """Those that are set. After `=`, no value can pass for another option."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in named.items() if value]
