"""A promotion, a rollback and a validation."""

from collections.abc import Iterable, Sequence

from shiphold.records.audit_entry import Objection
from shiphold.release.promotion import Outcome
from shiphold.release.validation import Step, Validation
from shiphold.render.sheet import Panel, Sheet, Statement, Tone

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("promoted", "rolled_back", "PASS"), "good"),
    **dict.fromkeys(("refused", "FAIL"), "bad"),
}


def outcome(result: Outcome) -> Sheet:
    alias, version, previous = result.alias, result.version or "the version", result.previous
    moved = f"{alias} now points to {version}" + (f", in place of {previous}" if previous else "")
    text = {
        "refused": f"{version} does not become {alias}, which stays at {previous or 'nothing'}",
        "unchanged": f"{alias} already points to {version}",
        "forced": f"{moved}, in spite of this:",
    }.get(result.result, moved)
    word = result.result.upper().replace("_", " ")
    head = Statement(text, word, _TONES.get(result.result, "open"))
    panels = [Panel(None, [head, *_listed(result.objections)])]
    panels += _to_sign_off(result.gate_changes if result.result != "refused" else ())
    return Sheet(result.suite, f"on {result.evidence}" if result.evidence else "", panels)


def validation(result: Validation) -> Sheet:
    panels = [_step("serving", result.serving), _step("gate", result.gate)]
    panels += _to_sign_off(result.gate_changes)
    return Sheet(result.suite, f"{result.version or 'the candidate'}, for {result.alias}", panels)


def _to_sign_off(changes: Sequence[str]) -> list[Panel]:
    title = "For a person to sign off; --auto refuses these"
    return [Panel(title, [*map(Statement, changes)])] if changes else []


def _step(name: str, step: Step) -> Panel:
    tone = _TONES.get(step.result, "open") if step.blocking else "open"
    return Panel(
        None, [Statement(f"{name}: {step.reason}", step.result, tone), *_listed(step.objections)]
    )


def _listed(objections: Iterable[Objection]) -> list[Statement]:
    return [Statement(each.message, "  -", next=each.next) for each in objections]
