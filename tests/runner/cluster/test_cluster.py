import os
import shutil
import signal
import socket
import threading

import msgspec
import psutil
import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.render.outline import outline
from shiphold.runner.cluster import driver, link
from tests.runner import scratch
from tests.runner.cluster.loopback import open_nursery, running
from tests.runner.scratch import PAIR, codes, eventually, is_gone, notes, only, write_suite

WORKERS_KEY = "only-the-workers-know-this"
SEEDED = """
    async def answer(n):
        t = current_trial()
        luck = random.Random(f"{t.variant}/{t.case}/{t.trial}/{t.attempt}").random()
        note([os.getppid(), os.getpid()])
        while t.trial == 1 and flag("pause"):
            note(["paused", os.getppid()])
            await asyncio.sleep(0.05)
        if luck < 0.03:
            raise RuntimeError("a simulated crash")
        if luck < 0.04:
            return Reply(outcome="rate_limited", usage={"cost_usd": 0})
        right = luck < (0.95 if t.variant == "old" else 0.7)
        return Reply("yes" if right else "no", usage={"cost_usd": 2**-10, "tokens_output": n})
"""


@pytest.fixture(scope="module")
def nursery():
    with open_nursery() as process:
        yield process


@pytest.fixture(scope="module")
def shared(nursery, tmp_path_factory):
    with running(nursery, tmp_path_factory.mktemp("dask")) as dask:
        dask.workers(SERVICE_TOKEN=WORKERS_KEY)
        yield dask


@pytest.fixture(scope="module")
def bare(nursery, tmp_path_factory):
    with running(nursery, tmp_path_factory.mktemp("dask")) as dask:
        yield dask


@pytest.fixture
def own(bare):
    """A scheduler with no worker but those that the test starts."""
    yield bare
    bare.end_workers()


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(driver, "_LOOK_SECONDS", 0.1)
    for module in (driver, link):
        monkeypatch.setattr(module, "DYING_SECONDS", 0.2)


def figures(card):
    """All but times, which no two runs share."""

    def timeless(value):
        if isinstance(value, dict):
            return {k: timeless(v) for k, v in value.items() if "latency" not in k}
        return [*map(timeless, value)] if isinstance(value, list) else value

    keys = ("verdict", "variants", "comparisons", "spend")
    return timeless({key: card[key] for key in keys})


def as_json(card):
    return msgspec.json.decode(card.to_json())


def meanwhile(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def paused_workers(project):
    return {pid for what, pid in notes(project) if what == "paused"}


def test_a_gate_gives_the_local_figures_also_when_a_worker_is_killed_halfway(project, own):
    write_suite(project, SEEDED, cases=30, variants=PAIR, repeats={"min": 2, "max": 8})
    local = as_json(shiphold.gate("suite.yaml"))
    workers = own.workers(2)

    def kill_one():
        eventually(lambda: len(paused_workers(project)) == 2)
        workers[0].kill()
        pause.unlink()

    (project.folder / "notes.jsonl").unlink()
    pause = project.write("pause", "")
    meanwhile(kill_one)
    card = shiphold.gate("suite.yaml", out="run", cluster=own.address)

    assert figures(as_json(card)) == figures(local)
    assert 0 < card.repeated_attempts == card.agent_calls - local["agent_calls"]
    assert len(scratch.attempts(project)) == local["agent_calls"]
    assert shiphold.report("run").repeated_attempts == card.repeated_attempts
    notes_shown = outline(shiphold.report("run")).sections[-1].notes
    assert any("a cluster lost" in note.text for note in notes_shown)


def test_many_trials_share_one_loop_and_one_setup_on_each_worker(project, own):
    source = """
        everyone = None

        def setup(request):
            note(["setup", os.getpid()])

        async def answer(n):
            global everyone
            everyone = everyone or asyncio.Barrier(20)
            await everyone.wait()
            return "yes"
    """
    hooks = {"setup": {"python": "agent:setup"}}
    write_suite(project, source, cases=40, concurrency=40, timeout=30, hooks=hooks)
    own.workers(2)
    card = scratch.run(project, cluster=own.address)
    assert (only(card).pass_rate.value, card.repeated_attempts) == (1, 0)
    executors = [pid for _, pid in notes(project)]
    assert len(executors) == len({*executors} - {os.getpid()}) == 2
    eventually(lambda: all(map(is_gone, executors)))


def test_hung_agents_time_out_and_a_workers_key_is_checked_for_but_never_sent(project, shared):
    source = """
        async def answer(n):
            if n == 0:
                time.sleep(600)
            return os.environ["SERVICE_TOKEN"] if n == 1 else "yes"
    """
    cases = [
        {"id": f"c{n}", "input": n, "checks": [{"not": {"contains": "workers"}}]} for n in range(3)
    ]
    write_suite(project, source, cases=cases, timeout=0.5)
    scratch.run(project, cluster=shared.address)
    ends = {line["case"]: (line["outcome"], line["passed"]) for line in scratch.attempts(project)}
    assert ends == {"c0": ("timeout", None), "c1": ("ok", False), "c2": ("ok", True)}
    written = "".join(f.read_text() for f in (project.folder / "run").rglob("*.json*"))
    assert WORKERS_KEY not in written
    assert "[secret:SERVICE_TOKEN]" in written


def test_a_cap_stops_a_cluster_and_a_resume_carries_on_against_a_commit(project, own):
    own.workers()
    write_suite(project, "def answer(n): return 'yes'", cases=4, repeats={"min": 2, "max": 6})
    project.write(".gitignore", "__pycache__\n")
    scratch.commit_all(project)
    scratch.write_agent(project, "def answer(n): return 'no'")
    card = scratch.gate(project, against="HEAD", cluster=own.address, max_agent_calls=8)
    assert (card.agent_calls, card.verdict) == (8, "hold")
    card = scratch.resume(project, shiphold.gate, cluster=own.address, max_agent_calls=999)
    assert card.verdict == "block"
    assert [variant.pass_rate.value for variant in card.variants.values()] == [1, 0]
    assert card.run_calls == card.agent_calls + 8


def test_an_agent_that_ends_its_process_stops_the_run_at_once(project, shared):
    write_suite(project, "def answer(n): note(n); os._exit(7)", cases=1)
    card = scratch.run(project, cluster=shared.address)
    assert (card.exit_status(), notes(project)) == (4, [0])
    assert "status 7" in card.reasons[codes(card).index("cluster_failed")].message


KILLER = "def answer(n): note(n); os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)"


def test_a_trial_that_kills_two_workers_has_crashed_and_a_third_loss_stops_the_run(project, own):
    write_suite(project, KILLER, cases=2, concurrency=1)
    own.workers(3)
    card = scratch.run(project, cluster=own.address)
    first, again, other = notes(project)
    assert (card.exit_status(), card.repeated_attempts, again, other) == (4, 2, first, 1 - first)
    (made,) = scratch.attempts(project)
    assert (made["case"], made["outcome"]) == (f"c{first}", "crashed")
    assert "cluster_failed" in codes(card)


def test_a_worker_with_another_project_is_refused_early_or_late(project, own, tmp_path_factory):
    write_suite(project, SEEDED, cases=4, repeats=2)
    copy = shutil.copytree(project.folder, tmp_path_factory.mktemp("worker") / "copy")
    with (copy / "agent.py").open("a") as file:
        file.write("\nnote('loaded')\n")
    pause, (good,) = project.write("pause", ""), own.workers()
    odd = []

    def join_late():
        eventually(lambda: paused_workers(project))
        odd.extend(own.workers(SHIPHOLD_PROJECT=str(copy)))
        eventually((copy / "notes.jsonl").exists)
        eventually(lambda: not psutil.Process(odd[0].pid).children())
        threading.Event().wait(0.5)
        pause.unlink()

    meanwhile(join_late)
    card = scratch.run(project, cluster=own.address)
    assert "code changed: agent.py" in card.reasons[codes(card).index("worker_refused")].message
    assert (only(card).trials, paused_workers(project)) == (8, {good.pid})

    good.kill()
    own.wait_until_left(1)
    spent = notes(project)
    with pytest.raises(InputError, match=r"code changed: agent\.py"):
        shiphold.run("suite.yaml", cluster=own.address)
    (copy / "suite.yaml").write_text("{}")
    with pytest.raises(InputError, match=r"its suite is not the driver's: suite\.yaml"):
        shiphold.run("suite.yaml", cluster=own.address)
    assert notes(project) == spent
    assert set((copy / "notes.jsonl").read_text().split()) == {'"loaded"'}


def test_a_worker_with_another_version_is_refused(project, own):
    write_suite(project, "def answer(n): note(n)")
    project.write("old/shiphold-0.0.dist-info/METADATA", "Name: shiphold\nVersion: 0.0\n")
    own.workers(PYTHONPATH=str(project.folder / "old"))
    with pytest.raises(InputError, match=r"it needs shiphold .*, and reports: 0\.0"):
        scratch.run(project, cluster=own.address)
    assert not notes(project)


def test_no_scheduler_and_no_worker_are_errors(project, own, monkeypatch):
    monkeypatch.setattr(driver, "START_SECONDS", 1.0)
    write_suite(project, "def answer(n): return 'yes'")
    with pytest.raises(InputError, match="has no worker"):
        scratch.run(project, cluster=own.address)
    monkeypatch.setattr(driver, "START_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            scratch.run(project, cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert not (project.folder / "run").exists()


def test_a_killed_driver_leaves_nothing_running(project, shared):
    write_suite(project, "def answer(n): note(os.getpid()); time.sleep(600)", cases=2)
    run = project.start("run", "suite.yaml", "--cluster", shared.address)
    eventually(lambda: len(notes(project)) == 2)
    run.send_signal(signal.SIGKILL)
    project.finish(run)
    eventually(lambda: all(map(is_gone, notes(project))))


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({}, {"cluster": "127.0.0.1"}, "tcp://HOST:PORT"),
        ({}, {"agent": len}, "functions given from Python"),
        ({"shared_world": True}, {}, "one trial at a time"),
        (
            {
                "max_calls_per_minute": 60,
                "cases": [{"id": "a", "input": 1, "followups": [2], "expect": 3}],
            },
            {},
            "cannot share `max_calls_per_minute`",
        ),
    ],
)
def test_what_cannot_work_on_a_cluster_is_refused(project, shared, settings, options, message):
    write_suite(project, "def answer(n): return 'yes'", **settings)
    with pytest.raises(InputError, match=message):
        scratch.run(project, **{"cluster": shared.address} | options)
