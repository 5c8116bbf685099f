import json

import pytest

from shiphold.errors import InputError
from shiphold.trust.people.disagreements import accept_answer, add_cause
from shiphold.trust.people.inbox import inbox
from shiphold.trust.people.proposals import add_draft, decide, open_proposals, propose
from tests.trust.people.clinic import case


def tasks(clinic):
    return [entry.task for entry in inbox(clinic.review())]


def one_difference(clinic, answer, **keys):
    cases = [case("booking", "Monday")]
    clinic.run("wrong", answer, cases=cases, **keys).label("a")
    [difference] = clinic.measure().differences
    return difference.trial


def test_a_cause_waits_in_the_inbox_until_the_suite_is_fixed(clinic):
    trial = one_difference(clinic, "rude")
    add_cause(clinic.review(), trial, "a", "standard", "")
    assert tasks(clinic) == []
    add_cause(clinic.review(), trial, "a", "no_check", "nothing checks manners")
    assert tasks(clinic) == ["Add a check"]
    clinic.edit(checks=[{"not": {"contains": "pestering"}}])
    assert tasks(clinic) == []


def test_an_accepted_wording_passes_from_then_on(clinic):
    trial = one_difference(clinic, "reworded")
    assert accept_answer(clinic.review(), trial, "a") == []
    assert clinic.measure().differences == []


def test_a_wording_that_a_check_rejects_goes_to_an_engineer(clinic):
    trial = one_difference(clinic, "reworded", checks=[{"contains": "your reference"}])
    assert accept_answer(clinic.review(), trial, "a")
    assert clinic.review().suite.cases[0].wordings == ()
    assert tasks(clinic) == ["Fix a check"]


def test_an_answer_that_people_fail_is_no_wording(clinic):
    trial = one_difference(clinic, "rude")
    with pytest.raises(InputError, match="have not passed"):
        accept_answer(clinic.review(), trial, "a")


def test_only_an_accepted_rule_joins_the_standard(clinic):
    clinic.run("right", "wrong")
    propose(clinic.review(), "a", "Stays polite.", ["moving"])
    propose(clinic.review(), "a", "Rhymes.", [])
    polite, rhymes = open_proposals(clinic.review())
    decide(clinic.review(), polite.id, "b", accept=True)
    decide(clinic.review(), rhymes.id, "b", accept=False)
    review = clinic.review()
    assert [rule.text for rule in review.rules_for("moving-monday")] == ["Stays polite."]
    assert (review.rules_for("booking-monday"), tasks(clinic)) == ([], ["Check a new rule"])
    with pytest.raises(InputError, match="no longer open"):
        decide(review, rhymes.id, "c", accept=True)


def test_a_draft_keeps_its_cases_shape_and_waits_until_the_suite_has_it(clinic):
    [pick] = clinic.run("right", "wrong").label("a", 1)
    fields = ["Are you open?", "Sunday"]
    add_draft(clinic.review(), pick.trial, "a", "sunday", fields, "Says no.")
    with pytest.raises(InputError, match="Choose another id"):
        add_draft(clinic.review(), pick.trial, "b", "sunday", fields, "Says yes.")
    [entry] = inbox(clinic.review())
    drafted = json.loads(entry.code)
    assert drafted["input"] == {"message": "Are you open?", "day": "Sunday"}
    clinic.edit(cases=[*clinic.suite["cases"], {**drafted, "expect": {"status": "none"}}])
    assert tasks(clinic) == ["Run the agent"]
