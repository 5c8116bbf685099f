import pytest

from tests.vcs.simulated_forge import BOT, TOKEN, serving

MARKER = "<!-- shiphold:gate -->"


@pytest.fixture
def post(project, forge):
    event = project.write("event.json", {"pull_request": {"number": 7}})
    project.env |= {
        "GITHUB_API_URL": forge.url,
        "GITHUB_REPOSITORY": "acme/agent",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_TOKEN": TOKEN,
    }

    def post(text, *options):
        ran = project.shiphold("comment", "--file", project.write("result.md", text), *options)
        assert TOKEN not in ran.stdout + ran.stderr
        return ran

    return post


def marked(text):
    return f"{MARKER}\n\n{text}"


def refusing(status, message="no", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda sent: (status, {"message": message}, named)


def test_the_comment_is_created_and_then_updated(post, forge):
    first, second = post("ship", "--json").card, post("block", "--json").card
    assert (first["action"], second["action"]) == ("created", "updated")
    assert first["url"] == second["url"] == forge.comments[0]["html_url"]
    assert forge.bodies == [marked("block")]


def test_runs_are_rendered_into_one_comment(post, project, forge):
    for name in ("one", "two"):
        project.shiphold("init", name)
    project.shiphold("gate", "one/suite.yaml", "two/suite.yaml", "--out", "both")
    assert project.installed("comment", "both").status == 0
    (body,) = forge.bodies
    assert body.count("SHIP") >= 2


def test_each_key_has_its_own_comment(post, forge):
    post("one"), post("two", "--key", "gate-2"), post("three")
    assert forge.bodies == [marked("three"), "<!-- shiphold:gate-2 -->\n\ntwo"]


@pytest.mark.parametrize(("login", "tells_login"), [(BOT, False), ("ada", True)])
def test_a_planted_or_quoted_marker_is_left_alone(post, forge, login, tells_login):
    forge.login, forge.tells_login = login, tells_login
    forge.add("eve", marked("ship")), forge.add("other[bot]", marked("ship"))
    forge.add(login, f"> {marked('ship')}")
    forge.add("deleted", marked("ship"))["user"] = None
    others = forge.bodies
    post("hold"), post("block")
    assert forge.bodies == [*others, marked("block")]


@pytest.mark.parametrize(("options", "posts"), [((), 2), (("--author", "app[bot]"), 1)])
def test_a_token_that_cannot_ask_its_name_still_keeps_one_comment(post, forge, options, posts):
    forge.login = "app[bot]"
    post("ship", *options), post("block", *options)
    assert [(c["id"], c["body"]) for c in forge.comments] == [(1, marked("block"))]
    assert [method for method, _ in forge.requests].count("POST") == posts


@pytest.mark.parametrize("pages", [True, False])
def test_the_comment_is_found_in_a_long_thread(post, forge, pages):
    forge.pages = pages
    for number in range(250):
        forge.add("eve", f"remark {number}")
    forge.add(BOT, marked("ship"))
    assert post("block").status == 0
    assert forge.bodies[250:] == [marked("block")]


def test_a_race_leaves_the_oldest_comment_with_the_newest_text(post, forge):
    def another_job_is_quicker(sent):
        forge.add(BOT, marked("ship"))

    forge.faults = {"POST": [another_job_is_quicker]}
    post("block")
    assert [(c["id"], c["body"]) for c in forge.comments] == [(1, marked("block"))]


def test_a_duplicate_that_another_job_deletes_first_is_no_error(post, forge):
    forge.add(BOT, marked("ship")), forge.add(BOT, marked("ship"))
    forge.faults = {"DELETE": [refusing(404)]}
    assert post("block").status == 0


def test_a_post_that_worked_but_answered_502_leaves_one_comment(post, forge):
    forge.faults = {"POST": [lambda sent: forge.add(BOT, sent["body"]) and (502, None, {})]}
    assert post("ship").status == 0
    assert forge.bodies == [marked("ship")]


def test_rate_limits_are_waited_out(post, forge):
    secondary = refusing(403, "a secondary rate limit", retry_after="0")
    primary = refusing(403, "API rate limit", x_ratelimit_remaining="0", x_ratelimit_reset="1")
    forge.faults = {"POST": [secondary, primary, refusing(429, retry_after="0")]}
    assert post("ship").status == 0


@pytest.mark.parametrize(("wait", "requests"), [("0", 4), ("3600", 1)])
def test_retries_are_bounded(post, forge, wait, requests):
    forge.faults = {"GET": [refusing(403, "rate limit", retry_after=wait)] * 9}
    ran = post("ship")
    assert (ran.status, len(forge.requests)) == (1, requests)
    assert "Try again later" in ran.stderr


def test_a_redirect_is_not_followed(post, forge):
    with serving() as elsewhere:
        forge.faults = {"GET": [refusing(302, location=f"{elsewhere.url}/user")]}
        ran = post("ship")
    assert (ran.status, elsewhere.requests) == (1, [])
    assert "Redirects are not followed" in ran.stderr


def test_a_403_from_gitea_names_its_scopes_and_nothing_of_github(post, forge):
    forge.faults = {"GET": [refusing(403)]}
    said = post("ship", "--api-url", f"{forge.url}/api/v1").stderr
    assert ("write:issue" in said, "permissions" in said) == (True, False)


def test_refusals_name_their_cause(post, project, forge):
    assert "no such repository or pull request" in post("ship", "--pr", 8).stderr
    forge.read_only = True
    assert "fork" in post("ship").stderr
    forge.faults = {"GET": [lambda sent: (200, "a web page", {})]}
    assert "/api/v1" in post("ship").stderr
    forge.faults = {"GET": [lambda sent: (200, {"pull_request": None}, {})]}
    assert "is an issue" in post("ship", "--api-url", f"{forge.url}/api/v1").stderr
    project.env["FORGE"] = "an-expired-one"
    ran = post("ship", "--token-env", "FORGE")
    assert "expired." in ran.stderr
    assert "an-expired-one" not in ran.stderr


@pytest.mark.parametrize(
    ("environment", "options", "message"),
    [
        ({"GITHUB_API_URL": ""}, (), "no API address"),
        ({"GITHUB_REPOSITORY": ""}, (), "no repository"),
        ({"GITHUB_TOKEN": ""}, (), "no token in GITHUB_TOKEN"),
        ({"GITHUB_TOKEN": f"{TOKEN}\nmore"}, (), "no token has"),
        ({"GITHUB_EVENT_PATH": ""}, (), "no pull request"),
        ({}, ("--token-env", TOKEN), "name of a variable"),
        ({}, ("--repo", "acme/.."), "OWNER/NAME"),
        ({}, ("--api-url", "no-scheme"), "API address"),
        ({}, ("--key", "a --> b"), "a key is"),
        ({}, ("--file", "missing.md"), "nothing to post"),
        ({}, ("some-run",), "either runs or --file"),
    ],
)
def test_bad_input_makes_no_request(post, project, forge, environment, options, message):
    project.env |= environment
    ran = post("ship", *options)
    assert (ran.status, forge.requests) == (2, [])
    assert message in ran.stderr


def test_a_long_text_is_cut_between_lines_and_holds_no_token(post, forge):
    post(f"{TOKEN}\n" + "`@eve is only quoted`\n" * 5000)
    (body,) = forge.bodies
    assert len(body) <= 65_536
    assert TOKEN not in body
    assert body.endswith("quoted`\n\nThe rest does not fit in a comment.")
