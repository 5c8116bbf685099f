"""Rollout files and OTLP requests for the tests."""

import json
import time

from google.protobuf import json_format
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from shiphold.online.rollout.plan import load_rollout

TOKENS = {"gateway": "gateway-token-0123456789", "eval": "eval-token-0123456789"}
GRADE = "shiphold.eval.judge_score"
SHIPPED = {
    "schema": "shiphold/scorecard@1",
    "verdict": "ship",
    "comparisons": [{"candidate": "next", "verdict": "ship"}],
}
ROLLOUT = """\
version: 1
rollout: chat
offline: scorecard.json
step: half
rings:
  - {name: staff, users: [a, b]}
  - {name: early, percent: 50}
  - {name: all, percent: 100}
steps:
  - {name: shadow, kind: shadow, bake: 1h}
  - {name: half, kind: canary, ring: early, bake: 1h}
  - {name: last, kind: holdout, ring: all, holdout: 5, bake: 1d}
primary: {metric: resolved, better: higher, margin: 0.05, max: 1}
guardrails:
  - {metric: latency_ms, better: lower, margin: 200, max: 20000}
  - {metric: shiphold.eval.judge_score, better: higher, margin: 0.05, max: 1}
evidence:
  tokens: {gateway: {file: gateway.token}, eval: {file: eval.token}}
"""


def write_rollout(folder, text=ROLLOUT):
    (folder / "scorecard.json").write_text(json.dumps(SHIPPED))
    for source, token in TOKENS.items():
        (folder / f"{source}.token").write_text(token + "\n")
    (folder / "rollout.yaml").write_text(text)
    return load_rollout(folder / "rollout.yaml")


def attributes(**given):
    return [{"key": key, "value": {"stringValue": text}} for key, text in given.items() if text]


def point(unit="u", variant="baseline", at=None, experiment="chat", **fields):
    about = {"experiment": experiment, "variant": variant, "unit": unit}
    return {
        "attributes": attributes(**{f"shiphold.{key}": text for key, text in about.items()}),
        "timeUnixNano": str(time.time_ns() if at is None else at),
        **(fields or {"asDouble": 1.0}),
    }


def export(points, name="resolved", instrument="gauge", resource=None, **settings):
    metric = {"name": name, instrument: {"dataPoints": points, **settings}}
    origin = {"attributes": attributes(**resource or {})}
    return {"resourceMetrics": [{"resource": origin, "scopeMetrics": [{"metrics": [metric]}]}]}


def as_protobuf(request):
    return json_format.ParseDict(request, ExportMetricsServiceRequest()).SerializeToString()
