"""What people read."""

import re

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import shiphold
from shiphold.render import markdown, terminal

HOSTILE = "<img src=x> @everyone #1 [a](http://b.c) | **b** `c` www.d.com :smile: $x$ \x1b[2J\n# h"


@pytest.fixture
def blocked(project):
    def gate(said="no", case="handoff"):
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
        }
        return shiphold.gate(project.write("suite.yaml", suite), out=project.folder / "run")

    return gate


def test_the_terminal_gives_the_verdict_why_and_what_came(blocked):
    text = re.sub(" +", " ", click.unstyle(terminal.render(blocked())))
    assert text.startswith("appointments 10 cases, 2 rounds, 48 agent calls")
    assert "main → branch −10.0 points (" in text
    assert (
        'BLOCK 1 case regressed: handoff\n handoff main 6/6, branch 0/6 expected "yes", got "no"'
        in text
    )


def test_a_run_without_its_raw_folder_is_still_shown(blocked, project):
    blocked()
    (project.folder / "run/raw").rename(project.folder / "elsewhere")
    assert "main 6/6, branch 0/6" in terminal.render(shiphold.report(project.folder / "run"))


def test_agent_text_cannot_drive_the_terminal(blocked):
    assert "\x1b[2J" not in terminal.render(blocked(HOSTILE, HOSTILE))


def prose(text):
    """What a forge would read as markup, links and mentions: all that is not code."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert not any(token.type.startswith("html") for token in tokens)
    return " ".join(child.content for child in inline if child.type == "text")


def test_agent_text_and_ids_stay_text_in_markdown(blocked):
    text = markdown.render(blocked(HOSTILE, HOSTILE))
    assert "@everyone" in text
    assert not re.search(r"[@#<*]|www\.|http|:smile:|\$x", prose(text))


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab1 \n\\`|*_~<>&#@[]()!.:-+=$/", min_size=1).filter(str.strip))
def test_no_text_becomes_markup_or_breaks_a_table(text):
    table = markdown.table([("a", "b"), (text, "end")])
    assert prose(table).endswith("end")
    assert not re.search(r"[@#<*~\[&]", prose(table))
