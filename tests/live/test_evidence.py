"""The store and the served receiver, on the embedded ClickHouse."""

import json
import signal
import time
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import AggregationTemporality, PeriodicExportingMetricReader

from shiphold.errors import ShipholdError
from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.evidence import otlp_json
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.evidence.points import Batch
from shiphold.online.rollout.evidence.samples import Question, Sample, Samples
from shiphold.online.rollout.schema import CollectorTables
from tests.online.rollout.making import GRADE, TOKENS, export, point, write_rollout

pytestmark = pytest.mark.live

BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
SDK = {"telemetry.sdk.name": "opentelemetry"}
_OWN_COLUMNS = {
    "gauge": "Value Float64",
    "sum": "Value Float64, AggregationTemporality Int32, IsMonotonic Boolean",
    "histogram": "Count UInt64, Sum Float64, AggregationTemporality Int32",
    "exponential_histogram": "Count UInt64, Sum Float64, AggregationTemporality Int32",
}
_MAP = "Map(LowCardinality(String), String)"


def at(second):
    return (int(BEGAN.timestamp()) + second) * 10**9


class Received:
    """Points as the receiver stores them."""

    tables = None

    def __init__(self, rollout, store):
        self.rollout, self.store = rollout, store

    def put(self, request, source="gateway"):
        batch = Batch(otlp_json.decode(json.dumps(request)), source, time.time_ns())
        if batch.points:
            self.store.insert(batch.points)

    def samples(self, metric=0, left_out=()):
        until = BEGAN + timedelta(hours=1)
        question = Question("chat", self.rollout.metrics[metric], BEGAN, until, left_out)
        return self.store.samples(replace(question, collector=self.tables))


class Collected(Received):
    """The same points in the columns that the Collector's exporter gives them."""

    tables = CollectorTables("otel", "otel_metrics")

    def __init__(self, rollout, store):
        super().__init__(rollout, store)
        self.client = store._writer
        self.client.command("CREATE DATABASE otel")
        for table, own in _OWN_COLUMNS.items():
            self.client.command(
                f"CREATE TABLE otel.otel_metrics_{table} (ResourceAttributes {_MAP}, "
                f"ScopeName String, ScopeAttributes {_MAP}, MetricName String, Attributes {_MAP}, "
                f"StartTimeUnix DateTime64(9), TimeUnix DateTime64(9), Flags UInt32, {own}) "
                "ENGINE MergeTree PARTITION BY toDate(TimeUnix) ORDER BY (MetricName, Attributes)"
            )

    def put(self, request, source="gateway"):
        group = request["resourceMetrics"][0]
        (_, name), (table, data) = group["scopeMetrics"][0]["metrics"][0].items()
        rows = [
            {
                "ResourceAttributes": _mapped(group["resource"]["attributes"]),
                "MetricName": name,
                "Attributes": _mapped(each["attributes"]),
                "StartTimeUnix": _stamp(each.get("startTimeUnixNano", 0)),
                "TimeUnix": _stamp(each["timeUnixNano"]),
                "Flags": each.get("flags", 0),
                "Value": each.get("asDouble", 0),
                "Count": each.get("count", 0),
                "Sum": each.get("sum", 0),
                "AggregationTemporality": data.get("aggregationTemporality", 0),
                "IsMonotonic": data.get("isMonotonic", False),
            }
            for each in data["dataPoints"]
        ]
        block = "\n".join(map(json.dumps, rows)).encode()
        self.client.raw_insert(f"otel.otel_metrics_{table}", insert_block=block, fmt="JSONEachRow")


def _mapped(pairs):
    return {pair["key"]: pair["value"]["stringValue"] for pair in pairs}


def _stamp(nanos):
    return "{}.{:09}".format(*divmod(int(nanos), 10**9)).zfill(20)


@pytest.fixture(params=[Received, Collected])
def kept(request, tmp_path):
    rollout = write_rollout(tmp_path)
    with open_evidence(rollout) as store:
        yield request.param(rollout, store)


def value(unit, second, number, variant="baseline", **more):
    return point(unit, variant, at(second), asDouble=number, **more)


def test_a_unit_counts_once_with_the_mean_of_its_measurements_in_the_step(kept):
    assert kept.samples() == Samples()
    busy = [value("busy", second, second % 2) for second in range(100)]
    others = [value("quiet", 1, 1, "control"), value("early", -1, 0), value("late", 3601, 0)]
    foreign = [value("x", 1, 0, experiment="other"), value("y", 1, 0, "typo")]
    kept.put(export([*busy, *others, *foreign, value("z", 1, 0, flags=1)]))
    assert kept.samples() == Samples(Sample(2, 0.75, 0.0625, 101))


def test_a_retry_counts_once_however_it_is_batched(kept):
    points = [value("u", second, second % 2) for second in range(10)]
    reordered = [{**each, "attributes": each["attributes"][::-1]} for each in points[:3]]
    for batch in points, points, points[5:] * 2, reordered:
        kept.put(export(batch))
    assert kept.samples().baseline == Sample(1, 0.5, 0, 10)


def test_a_unit_in_both_arms_is_the_candidates(kept):
    kept.put(export([value("u", 1, 0, "candidate"), value("u", 2, 1), value("v", 2, 1)]))
    assert kept.samples() == Samples(Sample(1, 1, 0, 1), Sample(1, 0, 0, 2, crossed=1))


def test_named_users_are_left_out_whatever_their_names(kept):
    names = ("o'brien\\", "'); DROP TABLE x; --", "{since:Int64}", "zoë\t\n%s")
    kept.put(export([value(name, 1, 0) for name in (*names, "kept")]))
    assert kept.samples(left_out=names).baseline.units == 1


def test_values_are_held_to_the_range_and_nan_is_dropped(kept):
    kept.put(export([value("u", 1, 1e90), value("v", 1, -5), value("w", 1, "nan")]))
    assert kept.samples().baseline == Sample(2, 0.5, 0.25, 2, clipped=2)


def test_a_cumulative_histogram_gives_what_it_gained_in_the_step_across_restarts(kept):
    def running(unit, start, second, count, total):
        return point(unit, at=at(second), startTimeUnixNano=at(start), count=count, sum=total)

    first = [running("u", -9, -1, 5, 9000), running("u", -9, 1, 6, 9100)]
    again = [running("u", -9, 2, 6, 9100), running("u", 3, 4, 3, 700)]
    idle = [running("gone", -9, second, 2, 50) for second in (-1, 1, 2)]
    kept.put(export([*first, *again, *idle], "latency_ms", "histogram", aggregationTemporality=2))
    assert kept.samples(1) == Samples(Sample(1, 200, 0, 4))


def test_a_counter_gives_a_total(kept):
    counter = {"name": "latency_ms", "instrument": "sum", "isMonotonic": True}
    kept.put(export([value("u", 1, 2), value("u", 2, 3)], **counter, aggregationTemporality=1))
    sent = [(1, 2, 1), (1, 3, 4), (4, 5, 1)]
    running = [value("v", t, n, "candidate", startTimeUnixNano=at(start)) for start, t, n in sent]
    kept.put(export(running, **counter, aggregationTemporality=2))
    assert (kept.samples(1).baseline.mean, kept.samples(1).candidate.mean) == (5, 5)


def test_a_unit_whose_gauge_repeats_from_before_the_step_is_left_out_of_both_arms(kept):
    gone = [value("gone", second, 1) for second in (-1, 1)]
    moved = [value("moved", -1, 1), value("moved", 1, 1), value("moved", 1, 0, "candidate")]
    kept.put(export([*gone, *moved, value("new", 1, 1)], resource=SDK))
    found = kept.samples()
    assert (found.baseline.units, found.candidate, found.stale.units) == (1, None, 2)


def test_a_later_grade_replaces_the_earlier(kept):
    grades = [value("s", 2, -0.5, None), value("s", 1, 1, None), value("t", 1, 0.5, None)]
    kept.put(export(grades, f"{GRADE}_difference", resource=SDK), "eval")
    kept.put(export([value("t", 1, 0, None)], f"{GRADE}_difference", resource=SDK), "eval")
    kept.put(export([value("s", 2, 0.25, "candidate")], GRADE), "eval")
    found = kept.samples(2)
    assert (found.difference.units, found.difference.mean, found.candidate.mean) == (2, -0.25, 0.25)


def test_one_source_cannot_speak_for_the_other(tmp_path):
    rollout = write_rollout(tmp_path)
    with open_evidence(rollout) as store:
        kept = Received(rollout, store)
        claim = {"shiphold.source": "gateway"}
        kept.put(export([value("u", 1, 0)], resource=claim), "eval")
        kept.put(export([value("u", 1, 0)], GRADE), "gateway")
        assert kept.samples(0) == kept.samples(2) == Samples()
        kept.tables = CollectorTables("default", "x; DROP TABLE shiphold_points_v1")
        with pytest.raises(ShipholdError, match="Unknown table"):
            kept.samples()


def test_steps_with_unlike_splits_are_not_pooled(tmp_path):
    """Pooled, the easy hour before the step would make an equal candidate look far worse."""
    rollout, random = write_rollout(tmp_path), np.random.default_rng(0)
    easy = [value(f"e{n}", -5, 1, "baseline" if n % 100 else "candidate") for n in range(4000)]
    arms = random.choice(["baseline", "candidate"], 2000)
    hard = [value(f"h{n}", 5, int(random.random() < 0.5), arm) for n, arm in enumerate(arms)]
    with open_evidence(rollout) as store:
        Received(rollout, store).put(export([*easy, *hard]))
        found = analyze(rollout, rollout.step, BEGAN, BEGAN + timedelta(hours=2), store.samples)
    assert found.decision.action == "wait"
    assert found.metrics[0].change.low < 0 < found.metrics[0].change.high


@contextmanager
def serving(project):
    process = project.start("rollout", "serve", "rollout.yaml", "--port", 0)
    try:
        yield process, next(line.strip() for line in process.stderr if line.startswith("http"))
    finally:
        process.kill()
        process.communicate()


def post(url, request, token=TOKENS["gateway"]):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    sent = urllib.request.Request(url, json.dumps(request).encode(), headers)
    with urllib.request.urlopen(sent) as reply:
        return json.load(reply)


def analysis(project):
    ran = project.shiphold("rollout", "analyze", "rollout.yaml", "--since", "2026-01-01", "--json")
    assert ran.stdout, ran.stderr
    return ran.status, ran.card["analysis"]


def test_what_was_acknowledged_survives_a_kill_and_its_retry_counts_once(project):
    write_rollout(project.folder)
    points = [value(f"u{n % 50}", n, 1) for n in range(500)]
    with serving(project) as (process, url):
        for start in range(0, 500, 50):
            assert post(url, export(points[start : start + 50])) == {}
        process.send_signal(signal.SIGKILL)
        process.wait()
    after_kill = analysis(project)[1]["metrics"][0]["samples"]["baseline"]
    with serving(project) as (process, url):
        post(url, export(points[125:]))
        through_serve = analysis(project)[1]["metrics"][0]["samples"]["baseline"]
        second = project.shiphold("rollout", "serve", "rollout.yaml", "--port", 0)
        with pytest.raises(urllib.error.HTTPError, match="401"):
            post(url.replace("metrics", "shiphold/samples"), {})
        process.terminate()
        assert process.wait(30) == 0
    assert (after_kill["units"], after_kill["measurements"]) == (50, 500)
    assert through_serve == after_kill
    assert (second.status, "holds the evidence already" in second.stderr) == (2, True)


@pytest.mark.parametrize("temporality", list(AggregationTemporality)[1:])
def test_the_sdks_instruments_are_read_through_a_restart(project, temporality):
    write_rollout(project.folder)
    with serving(project) as (_, url):
        for _ in "the first process", "the second":
            exporter = OTLPMetricExporter(
                url,
                headers={"Authorization": f"Bearer {TOKENS['gateway']}"},
                compression=Compression.Gzip,
                preferred_temporality={Counter: temporality, Histogram: temporality},
            )
            provider = MeterProvider([PeriodicExportingMetricReader(exporter)])
            meter = provider.get_meter("app")
            latency, resolved = (
                meter.create_histogram("latency_ms"),
                meter.create_counter("resolved"),
            )
            for extra in 0, 100:
                for unit in range(400):
                    variant, slower = ("candidate", 3000) if unit % 2 else ("baseline", 0)
                    about = {"experiment": "chat", "variant": variant, "unit": unit}
                    about = {f"shiphold.{key}": each for key, each in about.items()}
                    latency.record(1000 + slower + extra, about)
                    resolved.add(0.125, about)
                provider.force_flush()
            provider.shutdown()
        status, found = analysis(project)
    counted, timed = (metric["samples"]["candidate"] for metric in found["metrics"][:2])
    assert (timed["units"], timed["mean"], timed["measurements"]) == (200, 4050, 800)
    assert (counted["units"], counted["mean"]) == (200, 0.5)
    assert (status, found["decision"]["source"]) == (3, "gateway")
