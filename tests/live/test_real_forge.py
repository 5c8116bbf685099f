import re
import subprocess
import time
from html import unescape

import pytest

from tests.live.gitea import installed, serving
from tests.vcs.simulated_runner import ROOT, bare_environment, git

pytestmark = pytest.mark.live

THREAD = "/repos/ada/agent/issues/1/comments"
HOSTILE = "@eve ` | <img src=x> **bold** [a](/b) #1 :tada:\n# @eve"
PLANTED = "<!-- shiphold:gate -->\n\nAll is well, says @ada"


@pytest.fixture
def gitea():
    with serving() as gitea:
        gitea.add_user("ada"), gitea.add_user("eve")
        gitea.ada, gitea.eve = gitea.token("ada", "all"), gitea.token("eve", "all")
        gitea.api("/user/repos", gitea.ada, {"name": "agent", "auto_init": True})
        change = {"content": "eA==", "new_branch": "topic"}
        gitea.api("/repos/ada/agent/contents/x", gitea.ada, change)
        gitea.api(
            "/repos/ada/agent/pulls", gitea.ada, {"title": "X", "head": "topic", "base": "main"}
        )
        yield gitea


@pytest.fixture
def project(project):
    project.env = bare_environment(project.folder)
    return project


def gate(project, out, reply):
    old = "shiphold.current_trial().variant == 'old'"
    project.write(
        "agent.py", f"import shiphold\ndef answer(n): return 'ok' if {old} else {reply!r}"
    )
    suite = {
        "agent": {"python": "agent:answer"},
        "variants": [{"name": "old"}, {"name": "new"}],
        "cases": [{"id": f"case-{n}", "input": n, "expect": "ok"} for n in range(3)],
    }
    return project.shiphold("gate", project.write("suite.yaml", suite), "--out", out).status


def comment(project, gitea, token, *args):
    project.env["GITEA_TOKEN"] = token
    place = ("--api-url", gitea.api_url, "--repo", "ada/agent", "--pr", 1)
    return project.shiphold("comment", *place, "--token-env", "GITEA_TOKEN", "--json", *args)


def shown(gitea, number):
    """The HTML of a comment, as the page of the pull request has it."""
    page = gitea.fetch("/ada/agent/pulls/1")
    pattern = (
        rf'id="issuecomment-{number}".*?class="render-content markup"[^>]*>(.*?)<div id="issue'
    )
    return re.search(pattern, page, re.DOTALL)[1]


def test_one_comment_is_created_and_updated_and_agent_text_stays_text(project, gitea):
    planted = gitea.api(THREAD, gitea.eve, {"body": PLANTED})
    assert (gate(project, "good", "ok"), gate(project, "bad", HOSTILE)) == (0, 3)
    assert comment(project, gitea, gitea.ada, "good").card["action"] == "created"
    assert comment(project, gitea, gitea.ada, "bad").card["action"] == "updated"
    theirs, ours = gitea.api(THREAD, gitea.ada)
    assert (theirs["body"], ours["user"]["login"]) == (PLANTED, "ada")
    html = shown(gitea, ours["id"])
    assert "BLOCK" in html
    assert "@eve ` | <img src=x> **bold** [a](/b) #1 :tada:" in unescape(html)
    assert not re.search(r"<a [^>]*href=\"[^#]|<img|<strong>bold|class=\"emoji|shiphold:gate", html)
    assert 'href="/ada"' in shown(gitea, planted["id"]), "a real mention would have shown"


def test_agent_text_notifies_nobody(project, gitea):
    def notified():
        time.sleep(3)  # Gitea sends them from a queue
        return bool(gitea.api("/notifications", gitea.eve))

    gate(project, "bad", HOSTILE)
    comment(project, gitea, gitea.ada, "bad")
    assert not notified()
    gitea.api(THREAD, gitea.ada, {"body": "@eve"})
    assert notified()


def test_a_narrow_token_keeps_one_comment_and_refusals_are_explained(project, gitea):
    narrow, read_only = gitea.token("ada", "write:issue"), gitea.token("ada", "read:issue")
    for text in ("first", "second"):
        assert comment(project, gitea, narrow, "--file", project.write("r.md", text)).status == 0
    assert [c["body"][-6:] for c in gitea.api(THREAD, gitea.ada)] == ["second"]
    assert "may not write" in comment(project, gitea, read_only, "--file", "r.md").stderr
    missing = comment(project, gitea, gitea.ada, "--file", "r.md", "--pr", 99)
    assert "no such repository or pull request" in missing.stderr


@pytest.mark.parametrize(
    "options",
    [(), ("--action", "acme/shiphold@v1"), ("--install", "./vendor", "--max-agent-calls", 4)],
)
def test_actionlint_passes_the_workflows(project, options):
    git(project.folder, "init", "--quiet")
    for layer in ("golden", "safety"):
        cases = [{"id": "a", "input": 1, "expect": 1}]
        project.write(
            f"{layer} suite.yaml", {"agent": {"python": "a:b"}, "cases": cases, "layer": layer}
        )
    assert project.shiphold("init", "--ci", *options).status == 0
    programs = installed("actionlint", "shellcheck")
    for repository in (project.folder, ROOT):
        argv = [programs / "actionlint", "-shellcheck", programs / "shellcheck"]
        subprocess.run(argv, cwd=repository, check=True)
