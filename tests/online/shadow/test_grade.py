import json
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from shiphold import values
from shiphold.client.otlp import Collector
from shiphold.drafting.drafts import save_step
from shiphold.errors import InputError
from shiphold.online.judges import Judging
from shiphold.online.shadow.grade import Saving, grade
from shiphold.records.audit import AuditLog
from shiphold.records.evidence.calibration import Calibration, Confusion, calibration_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.render import sheet_text
from shiphold.render.views import shadow as view
from shiphold.stats.types import Estimate
from shiphold.suite.load import load_suite
from tests.in_process import project as project
from tests.judges.bench import chat, ruling
from tests.live.test_evidence import serving
from tests.llm import loopback
from tests.online.shadow.pairs import (
    conversation,
    findings,
    graded,
    pairs_of,
    rows,
    says,
    side,
    write,
)

RUDE = rows(10, candidate=lambda _: says("Go away."))
FAILED = RUDE[0] | {"candidate": {"status": 500}}
PASSES = "".join(f"{v},{c},{t},1\n" for v in ("main", "new") for c in range(50) for t in range(4))
QUIT = side(says("Goodbye."))


@pytest.fixture
def judged(project, server):
    server.respond = lambda body: [chat(ruling("no" if "Go away" in str(body) else "yes"))]

    def ask(question="Is it polite?", **keys):
        checks = [
            {"judge": {"question": question}, "name": "polite"},
            {"judge": "matches-reference"},
        ]
        project.write("suite.yaml", {"judge": server.backend(), "checks": checks, **keys})

    ask()
    return ask


@pytest.fixture
def collector():
    with loopback.serving() as server:
        server.answer({})
        yield server


def exported(lines, collector):
    collector.received.clear()
    return graded(lines, collector=Collector(collector.url, "open-sesame\n"))


def points_at(collector):
    points = {}
    for sent in collector.received:
        request = ParseDict(sent.body, ExportMetricsServiceRequest())
        for metric in request.resource_metrics[0].scope_metrics[0].metrics:
            for point in metric.gauge.data_points:
                about = {each.key: each.value.string_value for each in point.attributes}
                assert about.pop("shiphold.experiment") == "trial"
                key = metric.name, about.pop("shiphold.unit"), about.pop("shiphold.variant", None)
                assert key not in points
                assert not about
                points[key] = point.as_double, point.time_unix_nano
    return points


def test_a_second_grading_makes_no_call_and_gives_the_same_figures(project, judged, server):
    write(RUDE)
    first = project.shiphold("shadow", "grade", "pairs.jsonl", "--json", "--html", "report.html")
    found = first.card["experiments"]["trial"]
    assert (first.status, found["change"], list(found["judges"])) == (3, "worse", ["polite"])
    assert found["judges"]["polite"]["score"]["difference"]["value"] == -1
    assert "polite (not calibrated)" in Path("report.html").read_text()
    cached = [json.loads(file.read_text()) for file in Path(".shiphold").glob("judge*/*/??/*.json")]
    assert {verdict["rationale"] for verdict in cached} == {""}
    Path(".shiphold/judgements").rename("lost")
    again = graded(RUDE)
    assert (len(server.received), again.judge_calls) == (60, 0)
    assert values.copy(again.experiments) == first.card["experiments"]
    (entry,) = AuditLog(Path("suite.yaml"))
    assert entry.detail.figures["polite.difference"] == -1


def test_the_sample_is_seeded_and_the_figures_cover_all_that_were_graded(judged):
    assert graded(RUDE, sample=4).judge_calls == 8
    assert graded(RUDE[::-1], sample=6).judge_calls == 4
    polite = findings(rows(11)[-3:]).judges["polite"]
    assert (polite.graded, polite.elsewhere, polite.tie_rate.value) == (9, 6, 1 / 3)


def test_an_edited_judge_and_a_rewritten_pair_are_graded_anew(judged):
    graded(RUDE[:3])
    judged("Is it kind?")
    assert graded(RUDE[:3]).judge_calls == 6
    assert findings(rows(1)).judges["polite"].score.difference.value == 0


def test_errored_pairs_are_not_judged(judged):
    lines = [RUDE[0], RUDE[1] | {"candidate": {"status": 200, "error": "reset"}}]
    assert findings(lines).judges["polite"].graded == 1


def test_a_judge_error_is_unmeasured_sends_no_score_and_is_tried_again(judged, server, collector):
    judged(max_attempts=1)
    calibrate()
    server.respond = lambda body: [chat("Hm." if "order 0" in str(body) else ruling("yes"))]
    result = exported(rows(), collector)
    assert (result.exit_status(), result.experiments["trial"].change) == (4, None)
    assert not any("judge" in name for name, *_ in points_at(collector))
    server.says("yes")
    assert (graded(rows()).judge_calls, graded(rows()).exit_status()) == (3, 0)


def calibrate(model="arbiter-1"):
    calibration = Calibration(
        **dict.fromkeys(("tpr", "tnr", "kappa"), Estimate(1)),
        **dict.fromkeys(("threshold", "cost_per_judgement_usd")),
        at=datetime.now(UTC),
        judge="polite",
        fingerprint=findings([FAILED]).judges["polite"].info.fingerprint,
        models=(model,),
        labels=60,
        confusion=Confusion(30, 0, 0, 30),
        shortfalls=(),
    )
    calibration_ledger(TrustFolder.of(Path("suite.yaml"))).append(calibration)


@pytest.mark.parametrize(("model", "counts"), [("arbiter-1", True), ("arbiter-0", False)])
def test_a_judge_is_calibrated_only_for_the_model_that_was_measured(judged, model, counts):
    calibrate(model)
    assert findings(rows(1)).judges["polite"].calibrated is counts


def test_only_a_calibrated_judge_is_exported_or_helps_the_candidate(judged, collector):
    lines = [row | {"baseline": side(says("Go away.")), "candidate": QUIT} for row in RUDE]
    assert exported(lines, collector).experiments["trial"].change == "indistinguishable"
    assert not any("judge" in name for name, *_ in points_at(collector))
    calibrate()
    assert findings(lines).change == "better"


def test_a_judge_that_is_not_calibrated_hides_no_loss_of_fidelity(judged):
    assert findings([row | {"candidate": QUIT} for row in RUDE]).change == "worse"


def test_a_judge_that_needs_what_traffic_lacks_is_refused_by_name(judged):
    with pytest.raises(InputError, match="looks at `reference`"):
        grade([write(rows())], judging=Judging(["matches-reference"], 5))


def test_each_session_goes_out_as_otlp_and_the_same_again(judged, collector):
    calibrate()
    assert exported(RUDE[:6], collector).exported.points == 2 * 5 * 3
    points, end = points_at(collector), 1_800_000_006 * 10**9
    assert collector.last.path == "/v1/metrics"
    assert collector.last.headers["Authorization"] == "Bearer open-sesame"
    assert points["shiphold.eval.judge_score", "s0", "baseline"] == (1, end)
    assert points["shiphold.eval.judge_score_difference", "s1", None] == (-1, end)
    assert points["shiphold.eval.fidelity", "s1", "candidate"] == (0, end)
    assert points["shiphold.eval.latency_ms", "s1", "candidate"] == (100, end)
    exported(RUDE[:6], collector)
    assert points_at(collector) == points


@pytest.mark.parametrize(
    "refusal",
    [
        ("no open-sesame", 401),
        ({"partialSuccess": {"rejectedDataPoints": "2"}}, 200),
        ({}, 503, {"Retry-After": "0.01"}),
    ],
)
def test_a_failed_export_loses_nothing_and_shows_no_token(judged, collector, refusal):
    collector.answer(*refusal)
    failed = exported(RUDE[:3], collector)
    assert failed.exit_status() == 1
    assert "sesame" not in failed.exported.error
    assert len(collector.received) == (3 if refusal[1] == 503 else 1)
    collector.answer({})
    again = exported(RUDE[:3], collector)
    assert (again.exit_status(), again.judge_calls, again.exported.points) == (0, 0, 12)


def test_retries_back_off_with_jitter_or_wait_until_the_date_that_is_given(collector):
    sender = Collector(collector.url, None)
    collector.answer({}, 503)
    pauses = [sender.send([]).pause for _ in range(7)]
    assert all(m / 2 < p < m for p, m in zip(pauses, (1, 2, 4, 8, 16, 30, 30), strict=True))
    collector.answer({}, 429, {"Retry-After": formatdate(time.time() + 3600, usegmt=True)})
    assert sender.send([]).pause == 300
    collector.answer({})
    assert sender.send([]) is None
    collector.answer({}, 503, {"Retry-After": "soon"})
    assert sender.send([]).pause < 1


def test_a_loss_whose_interval_holds_zero_is_shown_by_its_sessions():
    quitting = [
        row for n in range(8) for row in pairs_of(n, conversation(n), lambda _: says("No."))
    ]
    long = pairs_of(99, [*conversation(99), *conversation(99)[1:] * 20])
    shown = sheet_text.render(view.grade(graded([*quitting, *long])))
    assert "worse in 8 sessions, better in 0 †" in shown
    assert "its size over all traffic is open" in shown


def test_bad_steps_become_scrubbed_cases_once(project):
    suite = project.write("suite.yaml", {"agent": {"command": ["true"]}})
    talk = conversation(7)
    talk[1]["content"] += " for ann@example.com"
    lines = list(pairs_of(0, talk, lambda _: says("No.")))
    assert len(graded(lines, saving=Saving(save_step, 5)).saved_cases) == 2
    assert graded(lines, saving=Saving(save_step, 5)).saved_cases == []
    cases = load_suite(suite).cases
    assert "ann@example.com" not in str(cases)
    assert any("returned: paid" in json.dumps(c.input) and "refund" in str(c.checks) for c in cases)


@pytest.mark.live  # it needs chdb
@pytest.mark.parametrize(("reply", "action"), [("Go away.", "breach"), (None, "advance")])
def test_exported_grades_decide_a_rollouts_shadow_step(project, judged, reply, action):
    calibrate()
    options = {"candidate": lambda _: says(reply)} if reply else {}
    write(row | {"time": time.time() - 60} for row in rows(60, **options))
    tokens = {name: {"file": f"{name}.token"} for name in ("gateway", "eval")}
    for name in tokens:
        project.write(f"{name}.token", f"{name}-0123456789abcdef")
    metric = {"better": "higher", "margin": 0.3, "max": 1}
    rollout = {
        "version": 1,
        "rollout": "trial",
        "offline": "card.json",
        "step": "shadow",
        "rings": [{"name": "early", "percent": 10}],
        "steps": [
            {"name": "shadow", "kind": "shadow", "bake": "1s", "min_samples": 50},
            {"name": "canary", "kind": "canary", "ring": "early", "bake": "1h"},
        ],
        "primary": {"metric": "resolved", **metric},
        "guardrails": [{"metric": "shiphold.eval.judge_score", **metric}],
        "evidence": {"tokens": tokens},
    }
    project.write("rollout.yaml", rollout)
    project.write("results.csv", "variant,case,trial,passed\n" + PASSES)
    project.write("card.json", project.shiphold("compare", "results.csv", "--json").stdout)
    with serving(project) as (_, url):
        export = "--otlp", url.removesuffix("/v1/metrics"), "--otlp-token-file", "eval.token"
        assert project.shiphold("shadow", "grade", "pairs.jsonl", *export).status == 3 * bool(reply)
        since = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
        seen = project.shiphold("rollout", "analyze", "rollout.yaml", "--json", "--since", since)
    assert seen.card["analysis"]["decision"]["action"] == action
