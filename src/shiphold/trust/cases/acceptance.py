"""Records what a person accepts into a suite: a rule, a wording, a synthetic case."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.checks.grader import Grader
from shiphold.errors import InputError
from shiphold.exchange import ToolCall
from shiphold.records.ledger import Ledger
from shiphold.records.privacy.secrets import Secrets
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.additions import AcceptedCase, AcceptedRule, AcceptedWording, Addition, gist
from shiphold.suite.load import read_suite_file
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import Rule
from shiphold.suite.schema.suite_file import Case
from shiphold.suite.select import Selection, select
from shiphold.trust.cases.probe import MadeUpTrial, Probe
from shiphold.trust.cases.screener import Screener
from shiphold.trust.cases.screens import store
from shiphold.trust.grading import with_checks
from shiphold.wording import suggest


class Acceptance(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/acceptance-result@1"
    suite: str
    path: str
    accepted: list[str]
    waiting: list[str]
    """The synthetic cases that are still left out."""


def accept_cases(suite: Suite, ids: Sequence[str], by: str) -> Acceptance:
    """`ids` may be patterns. The acceptance lapses when the case's question or answer changes."""
    every = replace(suite, cases=(*suite.cases, *suite.unaccepted))
    named = {case.id for case in select(every, Selection(cases=tuple(ids))).cases} if ids else set()
    chosen = [case for case in suite.unaccepted if case.id in named]
    _append(
        suite.path, *(AcceptedCase(case=str(c.id), gist=gist(c), **_signed(by)) for c in chosen)
    )
    return Acceptance(
        suite=suite.name,
        path=str(suite.path),
        accepted=[str(case.id) for case in chosen],
        waiting=[str(case.id) for case in suite.unaccepted if case.id not in named],
    )


def accept_rule(suite_file: Path, rule: Rule, by: str) -> None:
    if not (rule.id.strip() and rule.text.strip() and all(rule.categories)):
        raise InputError("a rule needs an id and a text, and its categories need names")
    declared = read_suite_file(suite_file).categories
    for name in (name for name in rule.categories if declared and name not in declared):
        raise InputError(f"there is no category `{name}`. {suggest(name, declared)}", suite_file)
    _append(suite_file, AcceptedRule(rule=rule, **_signed(by)))


def accept_wording(
    suite: Suite,
    case_id: str,
    wording: Any,
    by: str,
    tool_calls: Sequence[ToolCall] | None = None,
    before: Any = None,
    after: Any = None,
) -> Sequence[str]:
    """Store another right answer and the case's new screen, or else return the faults found.

    The tool calls and worlds are those of the trial that gave it. No agent, judge or hook runs.
    """
    case, signed = next(case for case in suite.cases if str(case.id) == case_id), _signed(by)
    if refusal := _unfit(wording, case, suite):
        return [refusal]
    is_new = wording not in case.wordings
    amended = replace(case, wordings=(*case.wordings, wording)) if is_new else case
    alone = replace(suite, cases=(amended,))

    async def try_out(grader: Grader, _: object, watchdog: Watchdog) -> Sequence[str]:
        trial = MadeUpTrial(wording, tool_calls, before, after)
        if failed := (await Probe(amended, grader, watchdog, False).ask(trial)).failed:
            return [f"the check `{name}` still fails this wording" for name in failed]
        screen = await Screener(alone, amended, grader, watchdog, start=before).screen()
        if is_new and not screen.faults:
            line = AcceptedWording(case=str(case.id), gist=gist(case), wording=wording, **signed)
            _append(suite.path, line)
            store(suite, [screen])
        return screen.faults

    return with_checks(alone, try_out)


def _unfit(wording: Any, case: Case, suite: Suite) -> str | None:
    if case.holdout:
        return "the wording of a holdout case would be committed. Put it in the case's `wordings`"
    if wording in (None, "", {}):
        return "an empty answer is no wording"
    if (
        Secrets(suite.secret_sources()).occur_in(text := values.encode(wording))
        or b"[secret:" in text
    ):
        return "the wording holds a secret, and wordings are committed"
    return None


def _signed(by: str) -> dict[str, Any]:
    if not by.strip():
        raise InputError("say who accepts it: the name is empty")
    return {"by": by.strip(), "at": datetime.now(UTC).isoformat(timespec="seconds")}


def _append(suite_file: Path, *lines: Addition) -> None:
    if lines:
        Ledger(lines[0].file_of(suite_file), Addition).append(*lines)
