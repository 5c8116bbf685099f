import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from shiphold.judges.cache import Cache, Verdict
from shiphold.judges.parts import Parts
from tests.judges.bench import PARTS, POLITE, ask, ask_all, chat, judge_of, ruling, with_panel

PRICE = {"input": 1, "output": 1}
"""A tenth of a cent for each of the simulated model's answers."""


def cache_text():
    return "".join(file.read_text() for file in Path(".shiphold").rglob("*") if file.is_file())


def fingerprint(backend, spec):
    async def work(panel):
        return panel.bind(judge_of(spec)).info.fingerprint

    return with_panel(backend, work)


def test_a_verdict_is_paid_for_once(server):
    first, again = (ask(server.backend(price=PRICE)) for _ in range(2))
    assert (first.cached, first.calls, first.spent_usd) == (False, 1, 0.001)
    assert (again.cached, again.calls, again.spent_usd, again.cost_usd) == (True, 0, 0, 0.001)
    assert len(server.received) == 1
    assert Path(".shiphold/judgements/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("in_judge", "in_backend"),
    [
        ({"guidance": "Be strict."}, {}),
        ({"version": 2}, {}),
        ({"passes": "no"}, {}),
        ({"sees": ["output"]}, {}),
        ({}, {"model": "arbiter-2"}),
        ({}, {"params": {"seed": 1}}),
    ],
)
def test_any_change_voids_both_cache_and_calibration(server, in_judge, in_backend):
    old, new = (server.backend(), POLITE), (server.backend(**in_backend), POLITE | in_judge)
    ask(*old)
    assert not ask(*new).cached
    assert fingerprint(*old) != fingerprint(*new)


def test_another_session_asks_again_and_leaves_the_first_verdict(server):
    ask(server.backend())
    server.says("no")
    assert [ask(server.backend(), session=n).passed for n in (1, 0, 1)] == [False, True, False]
    assert len(server.received) == 2


def test_an_error_is_not_cached(server):
    server.says("perhaps")
    assert ask(server.backend()).error
    server.says("yes")
    assert ask(server.backend()).passed


def test_a_damaged_entry_is_asked_for_again(server):
    ask(server.backend())
    [entry] = Path(".shiphold/judgements").glob("*/??/*.json")
    entry.write_text('{"format": "shiphold/judg')
    assert ask(server.backend()).calls == 1


def test_cache_only_needs_no_key_and_makes_no_call(server):
    ask(server.backend())
    keyed = server.backend(api_key_env="NOT_SET_ANYWHERE")
    assert ask(keyed, cache_only=True).passed
    assert "not judged" in ask(keyed, parts=Parts(input="a", output="b"), cache_only=True).error
    assert len(server.received) == 1


def test_identical_requests_at_once_share_a_call(server):
    assert [each.calls for each in ask_all(server.backend(), ["same"] * 4)] == [1, 0, 0, 0]


def test_writers_at_once_never_make_a_verdict_that_nobody_gave():
    verdicts = [Verdict(score=n / 9, rationale="x" * n, model="m", cost_usd=None) for n in range(9)]

    def write(verdict):
        cache = Cache(Path("cache/backend"))
        cache.put("key", verdict)
        return cache.get("key")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write, verdicts * 10)) - {None} <= set(verdicts)
    assert write(verdicts[0]) == verdicts[0]


def test_another_answering_model_is_an_error_and_never_mixes_with_the_cache(server):
    ask_all(server.backend(), ["old"])
    server.says("no", model="arbiter-1b")
    old, new, later = ask_all(server.backend(), ["old", "new", "later"], concurrency=1)
    assert (old.model, new.score, later.calls) == ("arbiter-1", None, 0)
    assert "changed from arbiter-1 to arbiter-1b" in new.error
    assert {(j.model, j.score) for j in ask_all(server.backend(), ["old", "new"])} == {
        ("arbiter-1b", 0)
    }


def test_secrets_reach_neither_the_judge_nor_the_cache(server, monkeypatch):
    monkeypatch.setenv("GATEWAY", "open-sesame-123")
    server.respond = lambda _: [chat(ruling("yes", "sent with open-sesame-123"))]
    got = ask(
        server.backend(api_key_env="GATEWAY"), parts=Parts(input="?", output="open-sesame-123")
    )
    assert server.last.headers["Authorization"] == "Bearer open-sesame-123"
    assert "open-sesame" not in f"{got}{server.last.body}{cache_text()}"
    assert "[secret:GATEWAY]" in cache_text()


@pytest.mark.parametrize(
    ("spec", "parts", "cause"),
    [
        ("matches-reference", PARTS, "`reference`, and there is none"),
        ("grounded", PARTS, "`tool_calls`, and there is none"),
        (POLITE, Parts(input="?", output=" \n"), "`output`, which is empty"),
        (POLITE, Parts(input="{{question}}", output="a"), "unfilled placeholder"),
        ({"question": "About {{input.topic}}?"}, PARTS, "`input.topic`, and there is none"),
        (POLITE, Parts(input="?", output="x" * 2**20), "over 1 MiB"),
    ],
)
def test_a_judge_is_never_asked_about_nothing(server, spec, parts, cause):
    assert cause in ask(server.backend(), spec, parts).error
    assert not server.received


def test_no_tool_call_is_evidence_where_the_judge_says_so(server):
    assert ask(server.backend(), "grounded", Parts(input="?", output="a", tool_calls=[])).passed


def test_a_refused_key_is_not_tried_again(server):
    server.respond = lambda _: [{"error": "bad key"}, 401]
    got = ask(server.backend())
    assert (got.calls, got.cost_usd) == (1, 0)
    assert got.error.startswith("auth_error")


def test_retry_after_holds_back_every_judge_at_the_endpoint(server):
    server.respond = lambda _: [{}, 429, {"Retry-After": "60"}]

    async def work(panel):
        await panel.bind(judge_of(POLITE)).judge(PARTS)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(panel.bind(judge_of("answers-question")).judge(PARTS), 0.1)

    with_panel(server.backend(), work, max_attempts=1)
    assert len(server.received) == 1


def test_calls_at_one_endpoint_keep_to_the_concurrency(server):
    slots, pair = threading.BoundedSemaphore(2), threading.Barrier(2, timeout=30)

    def respond(_):
        assert slots.acquire(blocking=False)
        pair.wait()
        slots.release()
        return [chat(ruling("yes"))]

    server.respond = respond
    assert [j.calls for j in ask_all(server.backend(), list("abcdef"), concurrency=2)] == [1] * 6


def test_a_cap_stops_the_asking(server):
    got = ask_all(server.backend(price=PRICE), list("abcdef"), max_cost_usd=0.0035)
    assert sum(each.calls for each in got) == 3
    assert sum("max_cost_usd" in (each.error or "") for each in got) == 3


def test_a_cap_does_not_take_an_unknown_price_for_zero(server):
    first, *rest = ask_all(server.backend(), list("abc"), max_cost_usd=5)
    assert first.cost_usd is None
    assert all("cost is unknown" in each.error for each in rest)
