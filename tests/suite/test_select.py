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
