import asyncio
import gzip
import json
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiohttp.test_utils import TestClient, TestServer
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as otlp

from shiphold.errors import InputError, ShipholdError
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.evidence.receiver import JSON, MAX_BODY, PROTOBUF, Receiver
from shiphold.online.rollout.server import serve
from tests.online.rollout.making import ROLLOUT, TOKENS, as_protobuf, export, point, write_rollout

ENCODERS = {JSON: lambda request: json.dumps(request).encode(), PROTOBUF: as_protobuf}


class Served:
    def __init__(self):
        self.inserts, self.told = [], []

    def insert(self, points):
        self.inserts.append([each._replace(received=0) for each in points])

    @property
    def points(self):
        return [each for insert in self.inserts for each in insert]

    def post(self, *bodies, path="/v1/metrics", kind=JSON, token=TOKENS["gateway"], **headers):
        """All at once. The status and the body of the last."""
        headers = {"Content-Type": kind, **{k.replace("_", "-"): v for k, v in headers.items()}}
        headers |= {"Authorization": f"Bearer {token}"} if token is not None else {}
        sent = [body if isinstance(body, bytes) else ENCODERS[kind](body) for body in bodies]
        return asyncio.run(self._post(path, sent, headers))

    async def _post(self, path, bodies, headers):
        app = Receiver(TOKENS, self.insert, self.told.append).application()
        async with TestClient(TestServer(app)) as client:
            posts = (client.post(path, data=body, headers=headers) for body in bodies)
            replies = await asyncio.gather(*posts)
            self.statuses = {reply.status for reply in replies}
            return replies[-1].status, await replies[-1].read()


@pytest.fixture
def served():
    return Served()


def test_protobuf_json_and_gzip_give_the_same_rows(served):
    numbered = point(unit=None, variant="control", asInt="9007199254740992")
    numbered["attributes"].append({"key": "shiphold.unit", "value": {"intValue": "0"}})
    request = export([point(asDouble=0), numbered])
    assert served.post(request) == (200, b"{}")
    assert served.post(request, kind=PROTOBUF) == (200, b"")
    served.post(gzip.compress(as_protobuf(request)), kind=PROTOBUF, Content_Encoding="gzip")
    numbered |= {"exemplars": [{"traceId": "5B8EFFF798038103D269B633813FC60C"}], "later": 1}
    numbered["timeUnixNano"] = int(numbered["timeUnixNano"])
    served.post(request)
    assert served.inserts == [served.inserts[0]] * 4
    rows = [(each.unit_name, each.variant, each.total, each.time) for each in served.inserts[0]]
    assert rows[0][:3] == ("u", "baseline", 0)
    assert rows[1] == ("0", "baseline", 2**53, numbered["timeUnixNano"])


def test_a_null_field_is_one_that_is_left_out(served):
    served.post(request := export([point(asDouble=1)]))
    request["resourceMetrics"][0]["scopeMetrics"] += [{"scope": None, "metrics": None}]
    assert served.post(request) == (200, b"{}")
    assert served.inserts[0] == served.inserts[1]


def test_traces_are_refused_with_a_status_message(served):
    status, body = served.post(b"", path="/v1/traces", kind=PROTOBUF)
    assert (status, "only metrics" in Status.FromString(body).message) == (404, True)


@pytest.mark.parametrize("token", [None, "", "wrong", TOKENS["gateway"][:-1], "é" * 24])
def test_without_a_valid_token_nothing_is_stored(served, token):
    status, body = served.post(export([point()]), kind=PROTOBUF, token=token)
    assert (status, served.points) == (401, [])
    assert "Bearer" in Status.FromString(body).message


def test_the_token_decides_the_source(served):
    served.post(export([point()], resource={"shiphold.source": "gateway"}), token=TOKENS["eval"])
    served.post(export([point()], "shiphold.eval.judge_score"))
    assert [each.source for each in served.points] == ["eval", "gateway"]


@pytest.mark.parametrize("kind", ENCODERS)
@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (export([point(asDouble="NaN")]), "NaN"),
        (export([point(asDouble="-Infinity")]), "infinite"),
        (export([point(flags=0)]), "no value"),
        (export([point(unit=None)]), "shiphold.unit"),
        (export([point(unit="u" * 257)]), "shiphold.unit"),
        (export([point(experiment=None)]), "shiphold.experiment"),
        (export([point(variant=None)]), "baseline or candidate"),
        (export([point(variant="treatment")]), "baseline or candidate"),
        (export([point(at=0)]), "clock"),
        (export([point(at=2**64 - 1)]), "clock"),
        (export([point()], instrument="sum", aggregationTemporality=1), "no counter"),
        (export([point()], instrument="sum", isMonotonic=True), "temporality"),
        (export([point()], instrument="sum", isMonotonic=True, aggregationTemporality=2), "start"),
        (export([point(count="3")], instrument="histogram", aggregationTemporality=1), "no sum"),
        (export([point(count="3", sum=1)], instrument="summary"), "no gauge"),
    ],
)
def test_what_cannot_be_read_rightly_is_a_partial_success(served, kind, request_, said):
    both = {"resourceMetrics": request_["resourceMetrics"] + export([point()])["resourceMetrics"]}
    status, body = served.post(both, kind=kind)
    assert (status, len(served.points)) == (200, 1)
    assert said in served.told[0]
    if kind == JSON:
        assert json.loads(body)["partialSuccess"]["rejectedDataPoints"] == "1"
    else:
        assert (
            said in otlp.ExportMetricsServiceResponse.FromString(body).partial_success.error_message
        )


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(
    ("make", "options", "status"),
    [
        (lambda: b"{}", {}, 200),
        (lambda: b"", {"kind": PROTOBUF}, 200),
        (lambda: b"{", {}, 400),
        (lambda: b'{"resourceMetrics": 3}', {}, 400),
        (lambda: b'{"x":' + b"[" * 100_000, {}, 400),
        (lambda: export([point(unit="\ud800")]), {}, 400),
        (lambda: b"\xff\xff", {"kind": PROTOBUF}, 400),
        (lambda: b"{}", {"Content_Encoding": "gzip"}, 400),
        (lambda: gzip.compress(b"{}")[:-4], {"Content_Encoding": "gzip"}, 400),
        (lambda: b"{}", {"Content_Encoding": "br"}, 415),
        (lambda: b"{}", {"kind": "text/plain"}, 415),
        (lambda: b" " * (MAX_BODY + 1), {}, 413),
        (lambda: gzip.compress(b" " * 2**20) * 10_000, {"Content_Encoding": "gzip"}, 413),
    ],
)
def test_a_request_that_is_empty_broken_or_too_large(served, make, options, status):
    assert served.post(make(), **options)[0] == status
    assert served.points == []


def test_a_failed_insert_is_not_acknowledged_and_may_be_retried(served):
    def insert(_):
        raise ShipholdError("the disk is full")

    served.insert = insert
    assert served.post(export([point()])) == (503, b'{"message": "the disk is full"}')


def test_requests_that_come_together_are_each_stored_once(served):
    insert = served.insert
    served.insert = lambda points: (time.sleep(0.02), insert(points))
    served.post(*(export([point(f"u{n}")]) for n in range(30)))
    assert sorted(each.unit_name for each in served.points) == sorted(f"u{n}" for n in range(30))


@pytest.mark.parametrize(
    ("tokens", "said"),
    [
        ("{gateway: {file: gateway.token}}", "add `eval"),
        ("{gateway: {file: eval.token}, eval: {file: eval.token}}", "need different ones"),
        ("{gateway: {file: gateway.token}, eval: {env: SHORT}}", "needs 16 characters"),
        ("{gateway: {file: gateway.token}, eval: {env: hunter2}}", "variable that is unset"),
        ("{gateway: {file: ~hunter2/x}}", "`evidence.tokens.gateway` names a file"),
    ],
)
def test_serve_does_not_start_on_unsafe_tokens(tmp_path, monkeypatch, tokens, said):
    monkeypatch.setenv("SHORT", "abc")
    rollout = write_rollout(tmp_path, f"{ROLLOUT.partition('  tokens')[0]}  tokens: {tokens}\n")
    with pytest.raises(InputError, match=said) as refused:
        serve(rollout, "127.0.0.1", 0, print)
    assert "hunter2" not in str(refused.value)


def test_a_server_gets_the_password_and_its_refusal_is_an_error_without_it(tmp_path):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        where = f"url: 'http://127.0.0.1:{server.server_port}', password: {{file: eval.token}}"
        rollout = write_rollout(tmp_path, f"{ROLLOUT}  clickhouse: {{{where}, user: me}}\n")
        try:
            with (
                pytest.raises(ShipholdError, match="ClickHouse") as refused,
                open_evidence(rollout),
            ):
                pass
        finally:
            server.shutdown()
    assert asked[0][1] == "Basic " + b64encode(f"me:{TOKENS['eval']}".encode()).decode()
    assert TOKENS["eval"] not in asked[0][0] + str(refused.value)
