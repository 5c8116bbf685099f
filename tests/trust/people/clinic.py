"""A small suite with a simulated agent, and simulated labellers for it."""

from pathlib import Path

import shiphold
from shiphold.trust.people.agreement import measure
from shiphold.trust.people.labels import add_label
from shiphold.trust.people.queue import Pick, Queues
from shiphold.trust.people.review import Review

MESSAGES = {
    "booking": "Hello, could I see somebody about my knee? {} afternoon would suit me best.",
    "moving": "Something has come up at work. Could we move my appointment to {}, after two?",
}
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
FLOORS = {"min_labels": 8, "min_each": 3, "min_each_in_category": 2, "holdout_share": 0}
JUDGED = {
    "judge": {"python": "clinic_agent:judge", "probabilistic": True},
    "checks": [{"name": "manners", "judge": {"question": "Is the reply polite?"}}],
}


def case(category, day, **more):
    given = {"message": MESSAGES[category].format(day), "day": day}
    named = {"id": f"{category}-{day.lower()}", "category": category}
    return {**named, "input": given, "expect": {"status": "done"}, **more}


def is_right(shown):
    """What a careful simulated labeller says of the text of a trial."""
    return "Of course" in str(shown)


class Clinic:
    def __init__(self, project):
        self.project = project
        self.file = project.folder / "clinic.yaml"
        self.trust = project.folder / "clinic.trust"
        project.write("clinic_agent.py", Path(__file__).with_name("clinic_agent.py").read_text())
        self.suite = {
            "agent": {"python": "clinic_agent:answer"},
            "cases": [case(category, day) for category in MESSAGES for day in DAYS[:2]],
            "agreement": FLOORS,
        }

    def edit(self, **keys):
        self.suite |= keys
        self.project.write("clinic.yaml", self.suite)

    def run(self, *answers, params=(), **keys):
        variant = {"name": "variant-one", "params": {"answers": answers, **dict(params)}}
        self.edit(variants=[variant], repeats=len(answers), **keys)
        shiphold.run(self.file)
        return self

    def review(self):
        return Review.open(self.file)

    def measure(self):
        return measure(self.review())

    def label(self, name, most=1000, say=is_right, scope="all", note=""):
        """Work through a queue one trial at a time, and return what was offered."""
        review, offered = self.review(), []
        queues = Queues(review.pool, scope)
        while len(offered) < most and (items := queues.next(review, name, [], 1).items):
            pick = Pick(items[0].shown.trial, items[0].chosen_by)
            add_label(review, pick, name, passed=say(items[0].shown), note=note)
            offered.append(pick)
        return offered

    def lines(self, name):
        return self.project.lines(f"clinic.trust/{name}.jsonl")


def codes(measured):
    return [shortfall.code for shortfall in measured.shortfalls]
