"""A rollout whose file is merged on a simulated forge, with simulated summaries as evidence."""

import json
import time
from base64 import urlsafe_b64decode

from shiphold.errors import ShipholdError
from shiphold.online.rollout.control.controller import Controller
from shiphold.online.rollout.control.signer import generate
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.control.switch import lift
from shiphold.online.rollout.evidence.samples import Sample, Samples
from shiphold.online.rollout.plan import load_rollout
from shiphold.render.views.rollout_control import pull_request

PATH = "deploy/chat.yaml"
FILE = """\
# The new prompt.
version: 1
rollout: chat
candidate: new
offline: scorecard.json
step:   canary    # pull requests move this
rings:
    - {{name: staff, users: [a@example.invalid]}}
    - {{name: half, percent: 50}}
    - {{name: all, percent: 100}}
steps:
    - {{name: shadow, kind: shadow, bake: 0s}}
    - {{name: canary, kind: canary, ring: half, bake: 0s}}
    - {{name: last, kind: holdout, ring: all, holdout: 50, bake: 0s}}
primary: {{metric: resolved, better: higher, margin: 0.1, max: 1}}
guardrails:
    - {{metric: shiphold.eval.judge_score, better: higher, margin: 0.1, max: 1}}
evidence: {{tokens: {{gateway: {{env: GATEWAY_TOKEN}}, eval: {{env: EVAL_TOKEN}}}}}}
control:
    forge: {{url: "{url}", repository: acme/agent, path: deploy/chat.yaml}}
    key: {{file: signing.pem}}
    settle: 0s
"""


def scorecard(verdict="ship", candidate="new", **more):
    comparisons = [{"candidate": candidate, "verdict": verdict}]
    card = {"schema": "shiphold/scorecard@1", "verdict": verdict, "comparisons": comparisons}
    return json.dumps(card | more).encode()


def rates(baseline, candidate):
    return Samples(*(Sample(5000, rate, rate * (1 - rate), 5000) for rate in (baseline, candidate)))


def grades(change):
    return Samples(difference=Sample(5000, change, 0.05, 5000))


GOOD, BAD = rates(0.9, 0.9), rates(0.9, 0.5)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Stage:
    def __init__(self, folder, github):
        self.github, self.file = github, folder / "chat.yaml"
        self.text = FILE.format(url=github.url)
        self.file.write_text(self.text)
        self.public_key = generate(folder / "signing.pem").public_key
        github.commit({PATH: self.text.encode(), "deploy/scorecard.json": scorecard()})
        self.found, self.is_down = {}, False
        lift(self.file, "The first start")

    def measure(self, samples, source="gateway"):
        """As if it was all measured at this moment."""
        self.found[source] = samples, self.home.state.stint.began

    def samples(self, question):
        if self.is_down:
            raise ShipholdError("ClickHouse is down")
        samples, at = self.found.get(question.metric.origin, (None, None))
        return samples if samples and at >= question.since else Samples()

    def tick(self, samples=None, source="gateway"):
        """With a new controller each time, as after a restart."""
        if samples:
            self.measure(samples, source)
        return Controller(load_rollout(self.file), pull_request).tick(self.samples)

    def merge(self, old, new):
        merged = self.github.files("main")[PATH].decode()
        assert old in merged
        self.github.commit({PATH: merged.replace(old, new).encode()})

    def edit(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    @property
    def home(self):
        return Home(load_rollout(self.file))

    @property
    def claims(self):
        return json.loads(urlsafe_b64decode(self.home.list.read_bytes().split(b".")[1] + b"=="))

    @property
    def events(self):
        return [entry.detail.what.removeprefix("rollout.") for entry in self.home.audit]
