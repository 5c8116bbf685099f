"""Scorecards as JUnit XML, which has a failure or an error exactly when the exit status does."""

import re
from collections.abc import Iterator
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import click
from msgspec import Struct

from shiphold.gating.scorecards import FailOn, Result, Unscored
from shiphold.render import terminal
from shiphold.render.outline import NOT_BLOCKING, counts_of, outline
from shiphold.scorecard.model import Comparison, Reason, Scorecard

Tag = Literal["failure", "error", "skipped"]

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class _Test(Struct, frozen=True):
    name: str
    tag: Tag | None
    """None when it passed."""
    kind: str
    message: str
    text: str


def render(*results: Result, fail_on: FailOn = "hold") -> str:
    root = Element("testsuites", name="shiphold")
    root.extend([_suite(result, fail_on) for result in results])
    _tally(root)
    indent(root)
    document = _NOT_XML.sub(" ", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _suite(result: Result, fail_on: FailOn) -> Element:
    suite = Element("testsuite", name=result.suite)
    if isinstance(result, Unscored):
        _add(suite, _Test("verdict", "error", "error", result.message, result.message))
    else:
        for test in (*_verdicts(result, fail_on), *_regressions(result, fail_on)):
            _add(suite, test)
        suite.set("time", f"{result.seconds or 0:.3f}")
        SubElement(suite, "system-out").text = click.unstyle(terminal.render(result))
    _tally(suite)
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    return suite


def _verdicts(card: Scorecard, fail_on: FailOn) -> list[_Test]:
    tests = [_verdict(_title(each), each, card, fail_on) for each in card.comparisons]
    accounted_for = any(test.tag in ("failure", "error") for test in tests)
    if not tests or (card.exit_status(fail_on) and not accounted_for):
        tests.append(_verdict("verdict", card, card, fail_on))
    return tests


def _verdict(name: str, judged: Comparison | Scorecard, card: Scorecard, fail_on: FailOn) -> _Test:
    tag, kind = _tag(judged, card, fail_on), judged.hold or judged.verdict or "done"
    why = "; ".join(reason.message for reason in judged.reasons if reason.effect != "note")
    label = f"{judged.verdict or kind}".upper() + NOT_BLOCKING * (tag == "skipped")
    text = "\n".join(line for reason in judged.reasons for line in _lines(reason))
    return _Test(name, tag, kind, f"{label}: {why}" if why else label, text)


def _tag(judged: Comparison | Scorecard, card: Scorecard, fail_on: FailOn) -> Tag | None:
    if judged.verdict in (None, "ship"):
        return None
    status = card.exit_status(fail_on)
    if judged.verdict == "block":
        return "failure" if status == 3 else "skipped"
    if not status or (judged.hold == "undecided" and fail_on == "block"):
        return "skipped"
    return "failure" if judged.hold == "undecided" else "error"


def _lines(reason: Reason) -> Iterator[str]:
    yield reason.message
    if reason.next:
        yield f"Next: {reason.next}"


def _regressions(card: Scorecard, fail_on: FailOn) -> Iterator[_Test]:
    for each, section in zip(card.comparisons, outline(card).sections, strict=False):
        details = {row[0]: row[-1] for p in (*section.reasons, *section.notes) for row in p.cases}
        to_blame = {c for reason in each.reasons if reason.effect == "block" for c in reason.cases}
        fails = _tag(each, card, fail_on) == "failure"
        for case in each.regressed_cases:
            blocks = fails and case in to_blame
            message = f"regressed{NOT_BLOCKING * (not blocks)}: {counts_of(each, case)}"
            tag: Tag = "failure" if blocks else "skipped"
            yield _Test(f"{_title(each)}: {case}", tag, "regressed", message, details.get(case, ""))


def _title(each: Comparison) -> str:
    return f"{each.baseline} → {each.candidate}"


def _add(suite: Element, test: _Test) -> None:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=test.name, time="0")
    if test.tag is None:
        SubElement(case, "system-out").text = test.text or test.message
    else:
        SubElement(case, test.tag, type=test.kind, message=test.message).text = test.text


def _tally(element: Element) -> None:
    for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
        element.set(total, str(len(element.findall(f".//{tag}"))))
