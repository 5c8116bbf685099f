import pytest
import yaml_rs
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.errors import InputError
from shiphold.online.rollout.control.yaml_edit import with_value


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# é 🙂\nstep:   a   # why\nx: [ 1,2 ]", "# é 🙂\nstep:   b   # why\nx: [ 1,2 ]"),
        ("\ufeffx: 1\r\nstep: 'a'\r\n", '\ufeffx: 1\r\nstep: "b"\r\n'),
        ("x: {step: a}\nstep: a\n", "x: {step: a}\nstep: b\n"),
        ("---\r\n# top\r\n  x: no\r\n", "---\r\n# top\r\n  step: b\r\n  x: no\r\n"),
        ('{\n "x": 1}', '{\n "step": "b", "x": 1}'),
        ('{"step": "a"}', '{"step": "b"}'),
        ("step:\nx: 1\n", "step: b\nx: 1\n"),
        ("step: # none yet\nx: 1\n", "step: b # none yet\nx: 1\n"),
        ("step: b\n", "step: b\n"),
    ],
)
def test_only_the_value_changes(before, after):
    assert with_value(before.encode(), "step", "b").decode() == after


def test_a_value_that_others_share_is_refused():
    with pytest.raises(InputError, match="without an anchor"):
        with_value(b"steps: [{name: &first a}]\nstep: *first\n", "step", "b")


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.sampled_from(["010", "no", "null", "1e3", "2027-01-02", "a: b", "#"])
    | st.text(min_size=1).filter(str.isprintable)
)
def test_any_name_is_read_back(name):
    edited = with_value(b"step: a # c\nx: 1\n", "step", name)
    assert yaml_rs.loads(edited.decode(), parse_datetime=False) == {"step": name, "x": 1}
