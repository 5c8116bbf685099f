import pytest

from shiphold.drafting.variations import vary_cases
from shiphold.suite.load import load_suite

pytestmark = pytest.mark.live


def test_a_real_model_answers_in_the_form_that_variations_need(project, port_360m):
    case = {"id": "late", "input": "My parcel is a week late, where is it?", "expect": "shipping"}
    suite = project.write("suite.yaml", {"agent": {"command": ["cat"]}, "cases": [case]})
    result = vary_cases(suite, (), 3, url=f"http://127.0.0.1:{port_360m}/v1", model="smollm2")
    assert (result.calls, result.stopped) == (3, None)
    assert not any("JSON" in reason for reason in result.rejected.values())
    assert [case.id for case in load_suite(suite).unaccepted] == result.added
