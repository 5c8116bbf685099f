import pytest

from shiphold.errors import InputError
from shiphold.suite.select import Selection, select

TABLE = """\
id,input,expect,tags,category
refund-1,x,y,smoke,billing
refund-2,x,y,slow,billing
refund-?,x,y,,
move,x,y,smoke;dates,booking
"""


@pytest.fixture
def suite(load):
    return load("cases: c.csv", {"c.csv": TABLE})


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (Selection(), "refund-1 refund-2 refund-? move"),
        (Selection(cases=("move", "refund-[12]")), "refund-1 refund-2 move"),
        (Selection(cases=("refund-?",)), "refund-?"),
        (Selection(tags=("slow", "dates")), "refund-2 move"),
        (Selection(tags=("smoke",), categories=("billing",)), "refund-1"),
    ],
)
def test_a_case_needs_one_value_of_every_kind_given(suite, selection, ids):
    assert [case.id for case in select(suite, selection).cases] == ids.split()


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        (Selection(cases=("move", "mvoe")), "id `mvoe`. Did you mean `move`"),
        (Selection(tags=("smok",)), "Did you mean `smoke`"),
        (Selection(categories=("x",)), "Choose from: billing, booking"),
        (Selection(cases=("move",), tags=("slow",)), "the id move and the tag slow"),
    ],
)
def test_a_selection_that_matches_nothing_is_refused(suite, selection, words):
    with pytest.raises(InputError, match=words):
        select(suite, selection)


def sampled(load, numbers, size):
    suite = load(
        "cases: c.csv", {"c.csv": "id,input,expect\n" + "".join(f"{n},x,y\n" for n in numbers)}
    )
    return [int(case.id) for case in select(suite, Selection(sample=size)).cases]


def test_a_sample_keeps_its_picks_when_it_or_the_suite_grows(load):
    picks = sampled(load, range(50), 10)
    assert len(picks) == 10
    assert picks == sorted(picks) != list(range(10))
    assert sampled(load, reversed(range(50)), 10) == picks[::-1]
    assert set(picks) < set(sampled(load, range(50), 11))
    assert {n for n in sampled(load, range(80), 10) if n < 50} <= set(picks)
    assert sampled(load, range(5), 6) == list(range(5))


def test_a_sample_is_drawn_from_the_cases_that_the_rest_chose(suite):
    (case,) = select(suite, Selection(categories=("booking",), sample=1)).cases
    assert case.id == "move"
