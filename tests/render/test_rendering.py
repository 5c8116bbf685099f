"""What people read."""

import os
import pty
import re
import subprocess
import sys
import termios
from itertools import product
from xml.etree import ElementTree

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

import shiphold
from shiphold.gating.scorecards import Scorecards, Unscored
from shiphold.render import inert, junit, markdown, terminal
from shiphold.scorecard.model import Reason, conclude
from tests.conftest import Project

HOSTILE = "<img src=x> @everyone #1 [a](http://b.c) | **b** `c` www.d.com :smile: $x$ \x1b[2J\n# h"


def gate(project, said="no", case="handoff", **keys):
    project.write(
        "agent.py",
        f"""
        import shiphold
        async def answer(text):
            t = shiphold.current_trial()
            return {said!r} if t.variant == "branch" and text == "hard" else "yes"
        """,
    )
    cases = [{"id": case, "input": "hard"}, *({"id": i, "input": "easy"} for i in range(9))]
    suite = {
        "suite": "appointments",
        "agent": {"python": "agent:answer"},
        "variants": [{"name": "main"}, {"name": "branch"}],
        "checks": [{"exact": "yes"}],
        "cases": cases,
        **keys,
    }
    return shiphold.gate(project.write("suite.yaml", suite), out=project.folder / "run")


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """A gate that one broken case blocks."""
    return gate(Project(tmp_path_factory.mktemp("blocked")))


def test_the_terminal_gives_the_verdict_why_and_what_came(card):
    text = re.sub(" +", " ", click.unstyle(terminal.render(card)))
    assert text.startswith("appointments 10 cases, 2 rounds, 48 agent calls")
    assert "main → branch −10.0 points (" in text
    assert (
        'BLOCK 1 case regressed: handoff\n handoff main 6/6, branch 0/6 expected "yes", got "no"'
        in text
    )


@pytest.mark.parametrize("command", ["run", "gate"])
def test_each_step_is_advised_once_when_several_judges_are_down(project, command):
    project.write("down.py", "def judge(request): raise ConnectionError")
    suite = {
        "agent": {"command": ["cat"], "io": "text"},
        "variants": [{"name": name} for name in "abc"],
        "cases": [{"id": word, "input": word, "expect": word} for word in ("one", "two")],
        "checks": [{"judge": {"id": name, "question": f"{name}?"}} for name in ("kind", "brief")],
        "judge": {"python": "down:judge"},
        "repeats": 2,
    }
    text = project.shiphold(command, project.write("suite.yaml", suite)).stdout
    steps = ("--resume", "fix the check", "shiphold review")
    assert [text.count(step) for step in steps] == [1, 1, 1]


def test_a_run_without_its_raw_folder_is_still_shown(project):
    gate(project)
    (project.folder / "run/raw").rename(project.folder / "elsewhere")
    assert "main 6/6, branch 0/6" in terminal.render(shiphold.report(project.folder / "run"))


def test_agent_text_cannot_drive_the_terminal(project):
    assert "\x1b[2J" not in terminal.render(gate(project, HOSTILE, HOSTILE))


def test_reasons_wrap_on_a_terminal_and_not_in_a_pipe(project):
    card = gate(project, case="a case with a name that goes on and on for a good while")
    assert "goes on and on for a good while\n" in terminal.render(card)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 50))
    command = [sys.executable, "-m", "shiphold", "report", "run"]
    subprocess.run(command, cwd=project.folder, stdout=theirs, check=False)
    shown = click.unstyle(os.read(ours, 1 << 16).decode())
    os.close(ours), os.close(theirs)
    assert "BLOCK  1 case regressed: a case with a name that\r\n         goes on" in shown


def test_changes_to_the_gate_come_before_all_else(card):
    card = replace(card, gate_changes=["the margin grew"])
    assert click.unstyle(terminal.render(card)).splitlines()[1] == "  - the margin grew"
    text = markdown.render(card)
    assert text.index("- the margin grew") < text.index("| BLOCK") < text.index("<details")


def test_a_verdict_that_only_warns_says_so_in_every_format(project):
    card = gate(project, gate={"mode": "warn"})
    for render in (terminal.render, markdown.render, junit.render):
        assert "BLOCK (not blocking)" in render(card)
    assert not ElementTree.fromstring(junit.render(card)).findall(".//failure")


def test_the_overall_verdict_is_the_one_that_fails_the_command(card):
    cards = replace(card, blocking=False), replace(card, verdict="hold", hold="undecided")
    assert markdown.render(*cards).startswith("## 2 suites: HOLD\n")


def parse(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)


def prose(text):
    """What a forge would read as markup, links and mentions: all that is not code."""
    tokens = parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {c.type for c in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    html = "".join(token.content for token in tokens if token.type == "html_block")
    assert re.fullmatch(r"(<details( open)?><summary>Details</summary>\n</details>\n)*", html)
    return " ".join(child.content for child in inline if child.type == "text")


def test_agent_text_and_names_stay_text_in_markdown(project):
    card = replace(gate(project, HOSTILE, HOSTILE), suite=HOSTILE, gate_changes=[HOSTILE])
    text = markdown.render(card, card, Unscored(HOSTILE, HOSTILE, 2))
    assert "@everyone" in text
    assert not re.search(r"[@#<*]|www\.|http|:smile:|\$x", prose(text))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.text("ab1 \n\\`|*_~<>&#@[]()!.:-+=$/", min_size=1).filter(str.strip))
def test_no_text_becomes_markup_or_breaks_a_table_or_a_list(text):
    table = "\n".join(inert.table([("a", "b"), (text, "end")]))
    assert prose(table).endswith("end")
    assert not re.search(r"[@#<*~\[&]", prose(table))
    item = parse(f"- {inert.text(text)}")
    assert [token.tag for token in item] == ["ul", "li", "p", "", "p", "li", "ul"]
    assert [child.content for child in item[3].children] == [" ".join(text.split())]


ACTIVE = (
    "- a,+ a,1. a,2) a,---,: a,a 1a2b3c4 b,1234567,GH-1,gh-1,JIRA-12,CVE-2020-1,!1,a/b#1,:+1:,"
    "$1$,$a$,&amp;,&#64;a,www.1a.b2,a@b.c,_a_,[^1],\\(a\\),> a"
)


@pytest.mark.parametrize("text", ACTIVE.split(","))
def test_what_a_forge_would_act_on_is_code(text):
    assert inert.text(text) == f"`{text}`"


@pytest.mark.parametrize("text", ["−1.2 points (−4.6 to +2.2)", "2 cases, $0.10", "succeeded"])
def test_plain_words_are_left_plain(text):
    assert inert.text(text) == text


def test_a_sentence_keeps_its_own_code_spans_and_no_other_markup():
    assert inert.sentence("`gate.mode` went to `@warn`.") == "`gate.mode` went to `@warn`."
    for text in ("`a` @b `c`", "`a``@b`", "\\`@a`", "$`a`$"):
        assert not prose(inert.sentence(text))


def test_invisible_controls_are_dropped():
    assert inert.text("a\u202eb\u2066c\x00d\ud800e") == "a b c d e"


def crowd(card, suites, candidates, changes, name):
    each = [replace(card.comparisons[0], candidate=f"{name}{n}") for n in range(candidates)]
    edits = [f"edit{n} {name}" for n in range(changes)]
    variants = {c.candidate: card.variants["branch"] for c in each}
    variants["main"] = card.variants["main"]
    many = replace(card, run=None, variants=variants, comparisons=each, gate_changes=edits)
    return [replace(many, suite=f"s{n}{name}") for n in range(suites)]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        *product(["n"], [(1, 900, 0), (300, 2, 2), (2, 1, 1500)]),
        *product(["😀" * 400, "`|" * 200], [(1, 300, 0), (60, 2, 2), (2, 1, 200)]),
    ],
    ids=lambda each: str(each)[:12],
)
def test_markdown_fits_one_comment(card, size, name):
    text = markdown.render(*crowd(card, *size, name))
    assert len(text.encode()) <= markdown.LIMIT
    assert "BLOCK" in prose(text)
    assert ("edit0" in text) == bool(size[2])


def test_details_are_cut_and_verdicts_and_gate_changes_are_not(card):
    text = markdown.render(*crowd(card, 100, 4, 2, "n" * 30))
    assert text.count("\n| BLOCK |") == 400
    assert text.count(": edit") == 200
    assert re.search(r"Left out to fit one comment: the details of \d+ suites", text)


def test_verdicts_that_cannot_fit_are_counted_and_the_gravest_are_kept(card):
    ship = replace(card, verdict="ship", comparisons=[replace(card.comparisons[0], verdict="ship")])
    text = markdown.render(*crowd(ship, 2, 2000, 0, "n"), card)
    kept = text.count("\n| SHIP |")
    assert "--- |\n| BLOCK | appointments |" in text
    assert f"its rows for {4000 - kept:,} SHIP" in text


def test_junit_has_a_test_for_the_verdict_and_for_each_regressed_case(card):
    root = ElementTree.fromstring(junit.render(card))
    assert root.attrib == {"name": "shiphold", "tests": "2", "failures": "2", "errors": "0"}
    verdict, case = root.findall("testsuite/testcase")
    assert verdict.find("failure").get("message") == "BLOCK: 1 case regressed: handoff"
    assert case.get("name") == "main → branch: handoff"
    assert case.find("failure").text == 'expected "yes", got "no"'


def test_no_text_breaks_the_xml(project):
    nasty = HOSTILE + "\x00\x0b]]></failure>&\uffff"
    card = replace(gate(project, nasty, nasty), suite=nasty)
    root = ElementTree.fromstring(junit.render(card, Unscored(nasty, "\ud800", 2)).encode())
    assert len(root.findall(".//testcase")) == 3


def test_junit_fails_exactly_when_the_exit_status_does(card):
    effects = ["ship", "undecided", "unmeasured", "block"]

    def judged(owner, *found):
        reasons = [Reason(effect, "code", "why", cases=["handoff"]) for effect in found]
        verdict, hold = conclude(reasons)
        return replace(owner, verdict=verdict, hold=hold, reasons=reasons)

    for first, second, blocking, fail_on in product(effects, effects, (0, 1), ("hold", "block")):
        one = card.comparisons[0]
        each = [judged(one, first), replace(judged(one, second), candidate="other")]
        for comparisons in (each, each[:1], []):
            made = replace(judged(card, first, second), comparisons=comparisons, blocking=blocking)
            if len(comparisons) == 2:
                made = replace(made, variants=card.variants | {"other": card.variants["main"]})
            root = ElementTree.fromstring(junit.render(made, fail_on=fail_on))
            failed = int(root.get("failures")) + int(root.get("errors"))
            assert bool(failed) == bool(Scorecards.of([made]).exit_status(fail_on))
            if blocking and comparisons and first == "unmeasured":
                assert root.find(".//testcase")[0].tag == "error"
