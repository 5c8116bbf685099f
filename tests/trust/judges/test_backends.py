from pathlib import Path

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.render import sheet_text
from shiphold.render.views.judge_backends import comparison_sheet, reliability_sheet
from shiphold.trust.judges.backends import compare_backends, reliability


def backends(judged, *names, **keys):
    return [judged.project.write(f"{name}.yaml", judged.backend(name, **keys)) for name in names]


def test_the_cheapest_backend_that_clears_the_floors_is_named_and_then_free(judged):
    judged.calibrate(judged.rows(30, 30))
    options = [
        word for file in backends(judged, "lenient", "cheap") for word in ("--backend", file)
    ]
    ran = judged.project.shiphold("judge", "compare", "suite.json", *options)
    assert "cheap is the cheapest that clears the floors" in ran.stdout
    assert "lenient: Its TNR is 0%" in ran.stdout
    judged.write_suite("cheap")
    assert judged.worth().calls == 0


def test_the_items_on_which_backends_differ_are_counted_with_the_mistakes_among_them(judged):
    judged.write_suite("lenient")
    judged.calibrate(judged.rows(5, 10))
    found = compare_backends(judged.suite, None, backends(judged, "cheap"))
    assert found.contested == found.backends["current"].dev.confusion.fail_pass > 0
    assert found.mistakes_contested.value == 1
    assert f"differ on {found.contested} dev items" in sheet_text.render(comparison_sheet(found))


def test_no_backend_is_named_on_too_few_labels(judged):
    with pytest.raises(InputError, match="no labels"):
        compare_backends(judged.suite, None, backends(judged, "cheap"))
    judged.calibrate(judged.rows(2, 2))
    found = compare_backends(judged.suite, None, backends(judged, "cheap"))
    assert found.cheapest is None
    assert "No backend clears" in sheet_text.render(comparison_sheet(found))


def test_a_consistent_judge_is_shown_beside_how_wrong_it_is(judged):
    judged.write_suite(judge={"backend": judged.backend("lenient", family="one")})
    judged.calibrate(judged.rows(3, 1))
    [other] = backends(judged, "reads", family="two")
    ran = judged.project.shiphold(
        "judge", "reliability", "suite.json", "--backend", other, "--json"
    )
    current, [between] = ran.card["backends"]["current"], ran.card["between"]
    assert current["self_consistency"]["all"]["value"] == 1
    assert (current["validity"]["tnr"]["value"], current["validity"]["calls"]) == (0, 8)
    assert (between["cross_family"], between["same"]["value"]) == (True, 0.75)
    assert ran.card["together"]["none"]["value"] == 0.25


def test_repeats_are_asked_afresh_and_need_no_labels(judged):
    judged.write_suite("fickle")
    shiphold.run(judged.path, out="run")
    found = reliability(judged.suite, runs=[Path("run")])
    assert found.backends["current"].self_consistency.majority.value == 1
    text = sheet_text.render(reliability_sheet(found))
    assert "families is not measured" in text
    assert "0 labels" in text


def test_errors_agree_with_nothing(judged):
    judged.calibrate([{"input": "q", "output": "crash", "label": 1}])
    found = reliability(judged.suite, files=backends(judged, "cheap"))
    assert (found.together.none.value, found.between[0].same.value) == (1, 0)
    assert found.exit_status() == 4
