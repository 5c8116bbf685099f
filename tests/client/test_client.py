import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from shiphold.client.listing import Listing, digest
from shiphold.errors import InputError
from shiphold.online.rollout.control.signer import Signer
from shiphold.online.rollout.evidence import otlp_json
from shiphold.online.rollout.evidence.points import Batch
from tests.online.rollout.control.stage import eventually

SIGNER, STRANGER = (Signer(Ed25519PrivateKey.generate()) for _ in range(2))
UNITS = [f"user-{n}" for n in range(20_000)]


def signed(signer=SIGNER, **changes):
    now = int(time.time())
    listing = Listing("chat", 10, now, now + 600, True, "new", "chat", frozenset(), 1_000_000)
    return signer.sign(listing._replace(**changes))


def exposed(**changes):
    return set(filter(Listing("chat", 0, 0, 0, salt="chat")._replace(**changes).exposes, UNITS))


@pytest.fixture
def client_of(site, connect):
    def client_of(token, **options):
        site.listing = lambda: token
        return connect(SIGNER.public_key, **options)

    return client_of


def test_a_growing_percentage_keeps_those_who_are_in_and_a_holdout_stays_out():
    none, few, most = (exposed(buckets=percent * 10_000) for percent in (0, 10, 95))
    assert set() == none < few < most
    assert (len(few), len(most)) == pytest.approx((2_000, 19_000), abs=130)
    assert len(few & exposed(buckets=100_000, salt="other")) == pytest.approx(200, abs=50)
    assert exposed(named={digest("chat", "user-7").hex()}) == {"user-7"}


@pytest.mark.parametrize(("unit", "bucket"), [("user-1", 169495), ("zoë", 859456)])
def test_the_buckets_are_those_in_the_manual(unit, bucket):
    listing = Listing("chat-v2", 0, 0, 0, salt="chat-v2", buckets=bucket)
    assert not listing.exposes(unit)
    assert listing._replace(buckets=bucket + 1).exposes(unit)


@pytest.mark.parametrize(
    ("token", "said"),
    [
        (b"", "not signed with this key"),
        (b"<html>\xff", "not signed with this key"),
        (signed(STRANGER), "not signed with this key"),
        (signed().rpartition(b".")[0] + b".", "not signed with this key"),
        (signed()[:-86] + signed(live=False)[-86:], "not signed with this key"),
        (signed(rollout="search"), "for the rollout 'search'"),
        (signed(candidate="newer", exp=2**40), "for the candidate 'newer'"),
        (signed(exp=1), "has expired"),
        (signed(iat=2**39, exp=2**40), "in the future"),
    ],
    ids=range(9),
)
def test_without_a_valid_list_all_get_the_baseline(client_of, site, caplog, token, said):
    client = client_of(token)
    client.record("a", client.assign("a"), {"resolved": 1})
    assert (client.assign("a"), client.flush(), site.posts) == ("baseline", True, [])
    assert said in caplog.text


def test_a_list_from_before_a_kill_is_not_taken_again(client_of, site):
    client = client_of(before := signed(), poll_seconds=0.01)
    assert [*map(client.assign, ("a", 7, "\ud800", None, ""))] == ["candidate"] * 3 + [
        "baseline"
    ] * 2
    site.listing = lambda: signed(serial=11, live=False)
    eventually(lambda: client.assign("a") == "baseline")
    site.listing = lambda: before
    assert (client.refresh(), client.assign("a")) == (False, "baseline")


@pytest.mark.parametrize("clock", [time.time, time.monotonic])
def test_a_client_that_is_cut_off_returns_to_the_baseline(client_of, site, monkeypatch, clock):
    client = client_of(signed())
    site.listing = bytes
    assert (client.refresh(), client.assign("a")) == (False, "candidate")
    monkeypatch.setattr(time, clock.__name__, lambda: clock() + 601)
    assert client.assign("a") == "baseline"


def test_the_receiver_reads_what_many_threads_record(client_of, site):
    client = client_of(signed(), poll_seconds=0.01)
    with ThreadPoolExecutor(4) as pool:
        pool.map(lambda n: client.record(n, "candidate", {"n": n, "ok": True}), range(1500))
    assert client.flush()
    expected = [
        (name, "chat", "candidate", str(n), value)
        for n in range(1500)
        for name, value in (("n", n), ("ok", 1))
    ]
    assert sorted(site.points) == sorted(expected)
    batch = Batch(otlp_json.decode(site.posts[0]), "gateway", time.time_ns())
    assert (batch.points[0].kind, batch.refused) == ("values", {})


def test_bad_measurements_are_counted_and_spoil_no_others(client_of, site):
    client = client_of(signed())
    client.record(
        "a", "baseline", {"nan": float("nan"), "none": None, 3: 1, "huge": 1e200, "ok": 2}
    )
    client.record("a", "blue", {"ok": 1}), client.record("a", "baseline", None)
    client.record("a" * 300, "baseline", {"ok": 1}), client.record("\ud800", "baseline", {"ok": 1})
    client.flush()
    assert (client.dropped, site.points) == (8, [("ok", "chat", "baseline", "a", 2)])


@pytest.mark.parametrize("status", [429, 503])
def test_a_failed_batch_is_sent_again_unchanged_and_the_buffer_is_bounded(client_of, site, status):
    client, site.status = client_of(signed(), buffer=3), status
    client.record("a", "baseline", {"first": 1})
    assert not client.flush()
    client.record("a", "baseline", dict.fromkeys("vwxyz", 1))
    site.status = 200
    assert client.flush()
    assert site.posts[0] == site.posts[1]
    assert ([point[0] for point in site.points][-4:], client.dropped) == (["first", *"vwx"], 2)


@pytest.mark.parametrize(
    ("status", "answer", "lost"),
    [
        (302, b"", 2),
        (401, b"", 2),
        (500, b"", 2),
        (200, b'{"partialSuccess": {"rejectedDataPoints": "1"}}', 1),
    ],
)
def test_what_is_refused_is_counted_and_not_sent_again(client_of, site, status, answer, lost):
    client, site.status, site.answer = client_of(signed()), status, answer
    client.record("a", "baseline", {"first": 1, "second": 1})
    assert (client.flush(), client.flush()) == (False, True)
    assert (client.dropped, len(site.posts)) == (lost, 1)


@pytest.mark.parametrize(
    "mistake", [{"public_key": "abc"}, {"url": "localhost"}, {"token": "a\nb"}, {"poll_seconds": 0}]
)
def test_a_mistake_in_the_settings_is_raised_at_the_start(connect, mistake):
    with pytest.raises(InputError, match="must"):
        connect(**{"public_key": SIGNER.public_key, **mistake})


def python(code, *args):
    return subprocess.check_output([sys.executable, "-c", dedent(code), *args], timeout=120)


def test_a_forked_worker_polls_and_sends_only_its_own(site):
    site.listing = lambda: signed(serial=time.time_ns(), live=not site.posts)
    program = """
        import os, sys, time
        from shiphold.client import Rollout
        r = Rollout("chat", candidate="new", url=sys.argv[1], token="t", public_key=sys.argv[2])
        r.refresh()
        r.record("parent", "candidate", {"ok": 1})
        r._poll_seconds = 0.01
        if os.fork():
            sys.exit(os.wait()[1])
        r.record("child", "candidate", {"ok": 1})
        while r.assign("child") == "candidate":
            time.sleep(0.01)
    """
    python(program, site.url, SIGNER.public_key)
    assert sorted(point[3] for point in site.points) == ["child", "parent"]


def test_importing_it_loads_next_to_nothing():
    loaded = json.loads(
        python("import shiphold.client, sys, json; print(json.dumps([*sys.modules]))")
    )
    ours = {name.split(".")[1] for name in loaded if name.startswith("shiphold.")}
    assert ours == {"client", "errors", "version"}
    assert not {"numpy", "msgspec", "cryptography", "ssl"} & {*loaded}
