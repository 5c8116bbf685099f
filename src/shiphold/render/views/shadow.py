"""A shadow replay, and the grades of pairs."""

import shlex
from collections.abc import Iterator

from shiphold.online.shadow.findings import Findings, Judged
from shiphold.online.shadow.grade import ShadowGrade
from shiphold.online.shadow.measures import MEASURES, Contrast, Figure
from shiphold.online.shadow.replay import ShadowReplay
from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Chart,
    Grid,
    Line,
    Panel,
    Row,
    Sheet,
    Statement,
    Tone,
    number_cell,
    rate_cell,
)
from shiphold.wording import count, dollars, points, some

_TITLES = {
    "fidelity": "fidelity",
    "tool_fidelity": "fidelity, tools only",
    "invalid_calls": "invalid calls",
    "premature_stops": "premature stops",
    "empty_replies": "empty replies",
    "error_rate": "errors",
    "latency_ms": "latency, ms",
    "output_tokens": "output tokens",
}
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}
_AMOUNTS = {"better": "lower", "worse": "higher"}
"""A side that fails or says less is quicker too, and no better for it."""
_HEADER = ("", "baseline", "candidate", "difference", "change", "steps")
_CAPTION = (
    "95% intervals over sessions, approximate for latency and tokens. Worse means that an "
    "unchanged candidate would look so bad at most 1% of the time. Fidelity is to what production "
    "did next: the baseline's is the noise floor."
)
_UNSIZED = (
    "† The loss in these sessions is no chance, but its size over all traffic is open: the "
    "interval also allows for one long session, not seen here, that goes the other way."
)


def replay(result: ShadowReplay) -> Sheet:
    done = result.earlier + result.written
    keys = (part for file in result.key_files for part in ("--key-file", file))
    grade = shlex.join(["shiphold", "shadow", "grade", result.file, "--suite", result.suite, *keys])
    text = f"{done:,} of {count(result.steps, 'step')} are in {result.file}"
    blocks = [Statement(text, next=grade if done else None), *_replay_notes(result)]
    facts = f"{count(result.written, 'new pair')}, {count(result.agent_calls, 'agent call')}"
    return Sheet(result.experiment, f"{facts}, {_cost(result.cost_usd)}", [Panel(None, blocks)])


def _replay_notes(result: ShadowReplay) -> Iterator[Statement]:
    if result.stop:
        yield Statement(f"{result.stop}. The same command goes on from here", "STOPPED", "open")
    if result.errored:
        yield Statement(f"In {count(result.errored, 'new pair')} a side gave no reply.")
    if result.without_tools:
        yield Statement(
            f"Left out: {count(result.without_tools, 'conversation')} whose tools nothing defines. "
            "Add a file of the definitions to the exports, or give the variants `tools`."
        )
    elif not result.steps:
        yield Statement("no trace has a user's message and a reply to it", "UNMEASURED", "open")


def grade(result: ShadowGrade) -> Sheet:
    pairs = sum(each.pairs for each in result.experiments.values())
    facts = [count(pairs, "pair"), count(result.judge_calls, "judge call")]
    facts += [_cost(result.judge_cost_usd)] * bool(result.judge_calls)
    panels = [Panel(name, list(_findings(each))) for name, each in result.experiments.items()]
    if ending := list(_ending(result)):
        panels.append(Panel(None, ending))
    return Sheet("shadow traffic", ", ".join(facts), panels)


def _findings(findings: Findings) -> Iterator[Block]:
    yield from _verdict(findings)
    scores = [_row(_judge_title(*each), each[1].score) for each in findings.judges.items()]
    measures = [
        _row(_TITLES[name], each, is_share=MEASURES[name].ends is not None)
        for name, each in findings.measures.items()
    ]
    yield Grid([_HEADER, *scores, *measures], _CAPTION)
    contrasts = [*(each.score for each in findings.judges.values()), *findings.measures.values()]
    if any(map(_is_unsized, contrasts)):
        yield Statement(_UNSIZED)
    yield Grid([("", "share", "steps", "sessions"), *_shares(findings)])
    if len(depths := findings.divergence) > 1:
        line = Line("the two sides differ", [figure.estimate for figure in depths.values()])
        yield Chart(title="Divergence by depth", labels=list(depths), lines=[line], unit="rate")
    yield from _notes(findings)


def _verdict(findings: Findings) -> Iterator[Statement]:
    if change := findings.change:
        why = ", ".join(_TITLES.get(name, name) for name in findings.because)
        text = f"on {why}, over {count(findings.sessions, 'session')}"
        judges = [findings.judges[name] for name in findings.because if name in findings.judges]
        if not all(judged.calibrated for judged in judges):
            text += ". This is provisional, since a judge is not calibrated"
        yield Statement(text, change.upper(), _TONES.get(change, "plain"))
    yield from (Statement(gap, "UNMEASURED", "open") for gap in findings.unmeasured)


def _judge_title(name: str, judged: Judged) -> str:
    return f"{name} ({'calibrated' if judged.calibrated else 'not calibrated'})"


def _row(title: str, contrast: Contrast, *, is_share: bool = True) -> Row:
    sides, change = (contrast.baseline.estimate, contrast.candidate.estimate), contrast.difference
    cells = [rate_cell(side) if is_share else number_cell(side, ",.0f") for side in sides]
    difference = _points_cell(change) if is_share else number_cell(change.estimate, "+,.0f")
    word = contrast.change or UNKNOWN
    word = word if is_share else _AMOUNTS.get(word, word)
    if _is_unsized(contrast):
        other = "better" if is_share else _AMOUNTS["better"]
        worse = count(contrast.sessions_worse, "session")
        word += f" in {worse}, {other} in {contrast.sessions_better:,} †"
    return title, *cells, difference, word, f"{change.steps:,}"


def _is_unsized(contrast: Contrast) -> bool:
    """Whether the test finds a loss that the interval does not."""
    low, high = contrast.difference.low, contrast.difference.high
    return contrast.change == "worse" and (low or 0) <= 0 <= (high or 0)


def _points_cell(change: Figure) -> str:
    if change.value is None or change.low is None or change.high is None:
        return UNKNOWN
    return f"{points(change.value)} ({points(change.low)} to {points(change.high)})"


def _shares(findings: Findings) -> Iterator[Row]:
    shares = {}
    for name, judged in findings.judges.items():
        shares[f"{name}: the candidate wins"] = judged.win_rate
        shares[f"{name}: a tie"] = judged.tie_rate
        shares[f"{name}: the baseline wins"] = judged.loss_rate
    shares["both call the same tools, or none"] = findings.tool_agreement
    shares["same tools have the same arguments"] = findings.argument_agreement
    shares |= {f"they differ at depth {depth}": each for depth, each in findings.divergence.items()}
    for title, each in shares.items():
        yield title, rate_cell(each.estimate), f"{each.steps:,}", f"{each.sessions:,}"


def _notes(findings: Findings) -> Iterator[Statement]:
    if findings.change and not (findings.judges or findings.measures["fidelity"].change):
        yield Statement("No judge was asked and no next step is known: quality was not compared.")
    if findings.errored:
        errored = count(findings.errored, "pair")
        yield Statement(f"Only errors, latency and tokens cover the {errored} with a failed side.")
    if findings.repeated:
        yield Statement(f"Left out: {count(findings.repeated, 'row')} with an id that came before.")
    for name, judged in findings.judges.items():
        if not judged.calibrated:
            until = f"Until `shiphold judge calibrate` passes {name}"
            yield Statement(f"{until}, it cannot help the candidate, and is not exported.")
        if judged.elsewhere:
            yield Statement(f"{name} includes {count(judged.elsewhere, 'pair')} of earlier files.")


def _ending(result: ShadowGrade) -> Iterator[Statement]:
    if not result.experiments:
        yield Statement("there are no pairs in the files", "UNMEASURED", "open")
    bad = f"Only the candidate went wrong at {count(result.bad_steps, 'step')}"
    if saved := result.saved_cases:
        read = "Read them before you commit: redaction does not find names or street addresses"
        yield Statement(f"{bad}. Saved as {count(len(saved), 'case')}: {some(saved)}. {read}.")
    elif result.bad_steps:
        hint = "--save-cases N keeps some as cases" if saved is None else "No new case came of them"
        yield Statement(f"{bad}. {hint}.")
    if (exported := result.exported) and exported.error:
        text = f"the export failed: {exported.error}. Nothing is lost: run the command again"
        yield Statement(text, "ERROR", "bad")
    elif exported:
        yield Statement(f"The collector took {count(exported.points, 'point')}.")


def _cost(usd: float | None) -> str:
    return "cost unknown" if usd is None else dollars(usd)
