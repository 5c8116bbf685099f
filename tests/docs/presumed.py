"""What each page presumes that its reader has. All of it is simulated.

A function is named after its page. It runs once the page's own files are written. What comes after
a `yield` runs when the page's commands have, and tries the files that none of them uses.
"""

import csv
import gzip
import json
import shutil
import zipfile
from functools import partial

from shiphold.online.rollout.control.signer import generate
from tests.docs.pages import ROOT, Step
from tests.docs.simulated_agent import CASES
from tests.drafting.shop import export, refund
from tests.importers.logs import test_logs as logs
from tests.judges.bench import chat, ruling
from tests.llm import bodies
from tests.online.monitor.test_monitor import traffic
from tests.vcs import simulated_forge

REFUNDS = [refund(order, timestamp="2026-03-03T10:00:00Z") for order in range(10, 16)]


def _one_version(reader, suite="suite.yaml", **keys):
    reader.has_suite(suite, variants=(), **keys)
    reader.has_repository()


def _results(reader, name):
    rows = (f"{v},c{c},1,0.9\n" for v in ("main", "branch") for c in range(50) for _ in range(4))
    reader.write(name, "variant,case,passed,overlap\n" + "".join(rows))


def _tries(reader, agent, *cases, **keys):
    reader.write("tried.yaml", {"agent": agent, "cases": cases, "threshold": 1, **keys})
    reader.has_run("run", "tried.yaml")


def planning(reader):
    shutil.copytree(ROOT / "examples/support", reader.folder / "examples/support")


def suites(reader):
    reader.has_agent()


def runs(reader):
    reader.has_suite(repeats={"max": 20})


def status(reader):
    reader.has_suite()
    reader.has_run("gate", "suite.yaml")


def agents(reader):
    yield
    shout = {"command": ["python", "shout.py"], "io": "jsonl"}
    _tries(reader, shout, {"id": "a", "input": "hi", "expect": "HI"}, repeats=1)


def checks(reader):
    reader.has_agent()
    yield
    reader.write("own.py", "def echo(source): return source\ndef look(_): return {'balance': 5}")
    refunds = {"input": {"source": {"refund": 4}}, "checks": [{"python": "refunds:within_balance"}]}
    summary = {"input": {"source": "text"}, "checks": [{"python": "summaries:close_enough"}]}
    cases = {"id": "a", **refunds}, {"id": "b", **summary}
    _tries(reader, {"python": "own:echo"}, *cases, hooks={"observe": {"python": "own:look"}})


def hooks(reader):
    agent = """
        import shiphold, shop

        def answer(message):
            shop.ORDERS[shiphold.current_trial().world]["17"]["status"] = "refunded"
            return "Refunded."
    """
    reader.write("support_agent.py", agent)


def matrix(reader):
    reader.has_agent()
    reader.write("cases.yaml", CASES)
    for name in ("planner.py", "direct.py"):
        reader.write(name, "from agent import run_agent as run")


def git_baselines(reader):
    _one_version(reader)
    reader.changes_agent()


def stored_baselines(reader):
    _one_version(reader)
    reader.before["shiphold gate"] = reader.changes_agent
    reader.before["shiphold compare"] = partial(reader.has_run, "run", "suite.yaml", "--out=branch")


def verdicts(reader):
    _results(reader, "results.csv")
    reader.has_suite(variants=())
    for side in ("main", "branch"):
        reader.changes_agent()
        reader.has_run("run", "suite.yaml", f"--out=runs/{side}")


def results_files(reader):
    _results(reader, "scored.csv")
    reader.write("checks.yaml", {"checks": [{"not": {"contains": "sorry"}}]})


def other_tools(reader):
    (reader.folder / "logs").mkdir()
    for side in ("main", "branch"):
        with zipfile.ZipFile(reader.folder / f"logs/{side}.eval", "w") as archive:
            archive.writestr("header.json", json.dumps(logs.inspect_log([])))
            for s in logs.many():
                archive.writestr(f"samples/{s['id']}_epoch_{s['epoch']}.json", json.dumps(s))
        reader.write(f"{side}/log.json", logs.inspect_log(logs.many(scores={"f1": 0.9})))
    tests = [{"description": f"q{n}"} for n in range(50)] * 4
    sides = [*enumerate(("main", "branch"))]
    results = (logs.result(test, at, provider=side) for test in tests for at, side in sides)
    reader.write("promptfoo.json", logs.promptfoo_log(*results))
    stamp = "2027-01-02T09-17-31"
    summary = {"results": {"sums": {"acc,none": 1}}, "configs": {"sums": {}}, "n-shot": {}}
    reader.write(f"results_{stamp}.json", summary)
    export(reader, [logs.document(n, acc=1) for n in range(5)], f"samples_sums_{stamp}.jsonl")


def reports(reader):
    reader.has_suite("evals/booking.yaml", variants=())
    _one_version(reader, "evals/support.yaml")
    reader.changes_agent("evals")


def html_report(reader):
    reader.has_suite("evals/support.yaml")


def ci(reader):
    reader.has_suite()
    reader.has_repository()
    reader.has_run("gate", "suite.yaml", "--out=runs/pr", "--markdown=result.md")
    with simulated_forge.serving() as forge:
        answer, reader.server = forge.answer, forge

        def also_as_gitea(verb, path, *rest):
            if path == "/api/v1/repos/acme/agent/issues/7":
                return 200, {"pull_request": {}}, {}
            return answer(verb, path.removeprefix("/api/v1"), *rest)

        forge.answer = also_as_gitea
        event = reader.write("../event.json", {"pull_request": {"number": 7}})
        reader.env |= {
            "GITHUB_API_URL": forge.url,
            "GITHUB_REPOSITORY": "acme/agent",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_TOKEN": simulated_forge.TOKEN,
            "GITEA_TOKEN": simulated_forge.TOKEN,
        }
        yield
        assert ["SHIP" in body for body in forge.bodies] == [True]


def pytest(reader):
    reader.env["PYTEST_ADDOPTS"] = "-p no:hypothesispytest -p no:xdist -p no:anyio"  # slow to load
    reader.has_suite("evals/golden/booking.yaml", variants=(), agent=None)
    (reader.folder / "evals/golden/agent.py").unlink()
    _one_version(reader, "evals/suite.yaml")
    reader.changes_agent("evals")


def promotion(reader):
    _one_version(reader, "evals/chat.yaml")
    reader.before["shiphold gate"] = partial(reader.changes_agent, "evals")


def drift(reader):
    _one_version(reader)


def history(reader):
    reader.has_suite()
    reader.has_suite("evals/support.yaml")
    reader.has_run("gate", "suite.yaml", "--out=ci-runs/1")
    reader.has_run("gate", "evals/support.yaml")


def traces(reader):
    lines = export(reader, REFUNDS).read_bytes()
    (reader.folder / "traces.jsonl.gz").write_bytes(gzip.compress(lines))
    reader.write("calls.csv", "Question,Answer,Queue\nWhere is my order?,On its way.,orders\n")


def drafting(reader):
    export(reader, REFUNDS)
    agent = """
        import shiphold, tools

        def answer(text):
            order = {"order": int(text.split()[-1])}
            calls = [("get_order", order), ("refund", order | {"reason": "it was late"})]
            made = [{"name": n, "args": a, "result": tools.call_tool(n, a)} for n, a in calls]
            return shiphold.Reply("Refunded.", tool_calls=made)
    """
    reader.write("agent.py", agent)
    reader.write(
        "chat.yaml", {"agent": {"python": "agent:answer"}, "judge": reader.server.backend()}
    )

    def reword(body):
        texts = json.loads(body["messages"][-1]["content"])
        return [chat(json.dumps({"texts": [f"Hello there. {text}" for text in texts]}))]

    reader.server.respond = reword
    yield
    reader.has_run("run", "chat.yaml")


def monitor(reader):
    reader.write("suite.yaml", {"suite": "support"})
    export(reader, traffic(lambda row: [row | {"model": "small-2"}]), "exports/traces.jsonl")


def shadow(reader):
    reader.env["OPENAI_API_KEY"] = "simulated-key"
    tools = [{"type": "function", "function": {"name": name}} for name in ("get_order", "refund")]
    export(reader, [row | {"tools": tools} for row in REFUNDS], "conversations.jsonl")
    reader.server.respond = lambda body: [chat("Refunded.", body["model"])]


def rollouts(reader):
    reader.has_suite("evals/chat.yaml", ("current", "new-prompt"), sources=["agent.py"])
    reader.has_repository()


def client(reader):
    key = generate(reader.folder / "key.pem").public_key
    reader.env |= {"CANDIDATE": "new", "GATEWAY_TOKEN": "simulated", "ROLLOUT_PUBLIC_KEY": key}
    agents = """
        from types import SimpleNamespace

        agents = {"baseline": lambda question: SimpleNamespace(resolved=1, ms=80)}
    """
    reader.write("chat.py", agents)
    yield
    reader.follow(Step("import app; assert app.handle('user-1', 'Hello').resolved", "python"))


def review(reader):
    reader.has_suite("evals/chat.yaml")
    for _ in range(2):
        reader.has_run("run", "evals/chat.yaml")


def agreement(reader):
    reader.has_suite("evals/chat.yaml")
    from_the_page = reader.write("../page.csv", "case,label\nmarch,pass\n")
    label = partial(reader.has_run, "agreement", "evals/chat.yaml", "--labels", from_the_page)
    reader.before["shiphold agreement"] = label


def calibration(reader):
    polite = {"name": "polite", "judge": {"question": "Is it polite?"}}
    reader.has_suite("evals/chat.yaml", checks=[polite], judge=reader.server.backend())
    reader.has_repository()
    reader.server.respond = lambda body: [chat(ruling("yes"), body["model"])]

    def label():
        text = (reader.folder / "labels.csv").read_text(encoding="utf-8-sig")
        rows = [row | {"label": "pass"} for row in csv.DictReader(text.splitlines())]
        with (reader.folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])

    reader.before["shiphold judge calibrate"] = label
    yield
    reader.has_run("judge", "calibrate", "--labels", "table.csv")


def cases(reader):
    agent = """
        import shiphold

        def agent(text):
            return shiphold.Reply("Refunded.", tool_calls=[{"name": "refund", "args": {}}])
    """
    reworded = {"id": "var-1", "input": "Money back for 7", "checks": [{"tool_called": "refund"}]}
    reader.write("suite.trust/cases/var-1.yaml", reworded | {"provenance": {"synthetic": True}})
    for version in range(2):
        reader.write("shop.py", f"{agent}    # {version}")
        reader.has_run("run", "suite.yaml")


def judges(reader):
    agent = """
        import shiphold

        def answer(text):
            calls = [{"name": "policy", "args": {}, "result": "30 days"}]
            return shiphold.Reply(f"Yes, says {shiphold.current_trial().model}.", tool_calls=calls)
    """
    reader.write("agent.py", agent)
    reader.env["ANTHROPIC_API_KEY"] = "simulated-key"

    def rule(body):
        asked = body["output_config"]["format"]["schema"]["properties"]["answers"]["properties"]
        at = 1 if "promise something" in str(body) else 0
        answers = {name: question["enum"][at] for name, question in asked.items()}
        return [bodies.messages(ruling(answers), model=body["model"])]

    reader.server.respond = rule
    yield
    polite = {"id": "a", "input": "hi", "checks": [{"judge": {"question": "Is it polite?"}}]}
    own = {"judge": {"python": "manners:judge"}, "gate": {"uncalibrated_judges": "count"}}
    _tries(reader, {"python": "agent:answer"}, polite, **own)


def simulated_users(reader):
    reader.write("agent.py", "def answer(text): return 'Moved to Tuesday.'")
    reader.env["MODELS_KEY"] = "simulated-key"
    reader.server.respond = lambda _: [chat('{"done": true, "message": ""}')]


def models_and_apis(reader):
    reader.env |= {"SUPPORT_KEY": "simulated-key", "OPENAI_API_KEY": "simulated-key"}
    yield
    answer = {"text": "At 9:00.", "actions": [{"name": "hours", "arguments": "{}"}]}
    reader.server.respond = lambda _: [{"answer": answer, "meta": {"cost": 0.01}}]
    reader.has_run("run", "service.yaml")
    reader.server.respond = lambda _: [bodies.chat(calls=[("reschedule", {"day": "tuesday"})])]
    reader.has_run("run", "model.yaml")


def sandboxes(reader):
    reader.env["MODEL_KEY"] = "simulated-key"
    reader.write("cases.yaml", [{"id": "a", "input": "hi", "expect": "hello"}])
    reader.write("agent.py", """print('{"output": "hello"}')""")
    yield
    reader.has_run("run", "suite.yaml", "--repeats", 1)


def repository_cases(reader):
    reader.write("cases/fix-sum/repo/sums.py", "def total(numbers): return numbers[0]\n")
    reader.write("cases/fix-sum/hidden/test_sums.py", "import sums\ndef test(): sums.total([])")
    agent = """
        open("sums.py", "w").write("total = sum")
        open("CHANGES.md", "w").write("total() takes an empty list.")
    """
    reader.write("agent.py", agent)
