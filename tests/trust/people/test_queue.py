from collections import Counter

import msgspec
import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.trust.people.labels import add_label
from shiphold.trust.people.queue import Pick, Queues
from shiphold.trust.people.review import person
from tests.trust.people.clinic import case


def ways(picks):
    return [pick.chosen_by for pick in picks]


def offers(clinic, name, most=100, scope="all"):
    review = clinic.review()
    return Queues(review.pool, scope).next(review, name, [], most).items


def test_each_case_comes_once_before_any_comes_again(clinic):
    picks = clinic.run(*["right"] * 5).label("a", 6)
    assert ways(picks) == ["each_case"] * 4 + ["random"] * 2
    assert len({line["case"] for line in clinic.lines("labels")[:4]}) == 4


def test_one_in_four_is_shared(clinic):
    first = clinic.run(*["right"] * 8).label("a", 8)
    second = clinic.label("b", 12)
    assert ways(second) == ["random", "random", "random", "shared"] * 3
    assert {pick.trial for pick in second[3::4]} <= {pick.trial for pick in first}


def test_fetching_ahead_gives_the_same_queue(clinic):
    clinic.run(*["right"] * 8).label("a", 3)
    review, held = clinic.review(), []
    for _ in range(4):
        items = Queues(review.pool, "all").next(review, "b", held, 3).items
        held += [Pick(item.shown.trial, item.chosen_by) for item in items]
    assert held == clinic.label("b", 12)


def test_a_newcomer_warms_up_on_five_settled_trials_which_count_for_nothing(clinic):
    clinic.run("right", "wrong").label("a", note="as I see it")
    clinic.label("b")
    before = clinic.run("right", "wrong", "right").measure()
    [first] = offers(clinic, "c", 1)
    answer = add_label(
        clinic.review(), Pick(first.shown.trial, "warm_up"), "c", passed=True, note=""
    )
    assert (answer.passed, answer.notes) == ("Of course" in str(first.shown), ["as I see it"])
    assert ways(clinic.label("c", 4, say=lambda _: False)) == ["warm_up"] * 4
    assert clinic.measure() == before
    assert ways(offers(clinic, "c", 1)) == ["random"]


def test_the_order_does_not_depend_on_the_suites_verdicts(clinic):
    before = offers(clinic.run("right", "wrong", "rude"), "a")
    cases = [{**each, "expect": {"status": "none"}} for each in clinic.suite["cases"]]
    clinic.run("right", "wrong", "rude", cases=cases)
    assert offers(clinic, "a") == before


def test_what_a_labeller_gets_is_blind(clinic):
    cases = [case("booking", "Monday", expect={"status": "awaited"}, description="hint")]
    clinic.run("right", "wrong", cases=cases, checks=[{"name": "own-check", "contains": "zebra"}])
    clinic.label("labeller-one", note="an opinion")
    sent = msgspec.json.encode(offers(clinic, "b")).decode()
    assert "Of course" in sent
    hidden = (
        "awaited hint own-check zebra variant-one labeller-one opinion booking-monday pass fail"
    )
    assert [word for word in hidden.split() if word in sent] == []


def test_a_trial_whose_verdicts_were_revealed_is_not_shared(clinic):
    seen = clinic.run("rude", "rude").label("a")
    review = clinic.review()
    queues = Queues(review.pool, "all")
    queues.reveal("b", [pick.trial for pick in seen[1:]])
    assert [item.shown.trial for item in queues.next(review, "b", [], 9).items] == [seen[0].trial]


def test_holdout_cases_are_never_offered(clinic):
    clinic.project.write("private.yaml", [case("booking", "Friday")])
    assert "Friday" not in str(offers(clinic.run("right", "wrong", holdout=["private.yaml"]), "a"))


def test_changed_offers_both_sides_of_the_cases_that_moved_in_a_gate(clinic):
    params = {"answers": ["right"]}
    worse = {**params, "moving-monday": ["wrong"]}
    variants = [{"name": "old", "params": params}, {"name": "new", "params": worse}]
    clinic.edit(variants=variants, repeats=2)
    shiphold.gate(clinic.file)
    clinic.label("a", scope="changed")
    found = Counter((line["case"], line["origin"]["variant"]) for line in clinic.lines("labels"))
    assert found == {("moving-monday", "old"): 2, ("moving-monday", "new"): 2}  # and no rerun


def test_changed_needs_two_versions(clinic):
    with pytest.raises(InputError, match="needs two versions"):
        offers(clinic.run("right", "right"), "a", scope="changed")


def test_a_new_rule_sends_the_labels_that_it_could_flip_for_a_recheck(clinic):
    clinic.run("right", "wrong").label("a")
    clinic.edit(standard=[{"id": "time", "text": "Names the time.", "categories": ["moving"]}])
    assert "changed since people labelled 4 trials" in clinic.measure().shortfalls[0].message
    assert ways(clinic.label("a", 1, scope="recheck")) == ["recheck"]
    assert ways(clinic.label("b", scope="recheck")) == ["shared"] * 3  # `a` need not be around
    assert (clinic.measure().validated, clinic.measure().labelled) == (True, 8)


def test_the_runs_of_another_suite_are_not_read(clinic):
    clinic.run("right", "wrong")
    clinic.file = clinic.project.write("other.yaml", clinic.suite)
    assert offers(clinic, "a") == []


def test_a_conversation_is_shown_in_order_with_what_changed(clinic):
    clinic.project.write(
        "talk.py",
        """
        import shiphold
        world = {}
        def reply(text):
            world["said"] = text
            return shiphold.Reply("ok", tool_calls=[{"name": text, "args": {"n": 2**60 + 1}}])
        def observe(request): return dict(world)
        """,
    )
    talk = {"id": "talk", "input": "first", "followups": ["second"], "expect": "ok"}
    hooks = {"observe": {"python": "talk:observe"}}
    clinic.edit(agent={"python": "talk:reply"}, cases=[talk], hooks=hooks, repeats=1)
    shiphold.run(clinic.file)
    parts = offers(clinic, "a")[0].shown.parts
    assert [(part.role, part.title or part.fields[0][1].text) for part in parts] == [
        *[("input", "first"), ("tool", "first"), ("output", "ok")],
        *[("input", "second"), ("tool", "second"), ("output", "ok"), ("added", "said")],
    ]
    assert str(2**60 + 1) in parts[1].fields[0][1].text


def test_a_name_has_one_spelling():
    assert person("  Reviewer  1 ") == "reviewer 1"
    with pytest.raises(InputError, match="printable"):
        person("a\x1b[2J")
