import pytest

from shiphold.errors import InputError
from shiphold.trust.people.agreement import measure
from shiphold.trust.people.labels import import_labels
from shiphold.trust.people.review import Review
from tests.trust.people.clinic import case


def imported(clinic, text, name="labels.csv"):
    path = clinic.project.folder / name
    path.write_bytes(text.encode())
    return import_labels(clinic.review(), path)


def test_a_sheet_as_it_is_saved_gives_its_labels_once(clinic):
    text = (
        "\ufeffLabels for March;;;;\r\n\r\nCase;Trial;Labeller;Label;Note\r\n"
        'booking-monday;0;human:A;PASS;"fine; polite"\r\n;;;;\r\n'
        "booking-monday;1.0;a;No;\r\nmoving-monday;0;a;;\r\n"
    )
    clinic.run("right", "wrong")
    assert (imported(clinic, text), imported(clinic, text)) == (2, 0)
    said = [(line["labeller"], line["passed"], line["note"]) for line in clinic.lines("labels")]
    assert said == [("a", True, "fine; polite"), ("a", False, "")]


def test_accents_match_in_either_form(clinic):
    clinic.run("right", cases=[case("booking", "Monday", id="caf\u00e9")])
    assert imported(clinic, "case,label\ncafe\u0301,pass") == 1


def test_rows_for_the_same_answer_make_one_label(clinic):
    clinic.run("right", "right", params={"distinct": 1})
    assert imported(clinic, "case,trial,label\nbooking-monday,0,1\nbooking-monday,1,1") == 1
    with pytest.raises(InputError, match=r"csv:3: .* same answer"):
        imported(clinic, "case,trial,label\nbooking-monday,0,1\nbooking-monday,1,0")


def test_rows_that_were_not_drawn_at_random_enter_no_rate(clinic):
    rows = "booking-monday,0,pass,Random\nbooking-monday,1,fail,Suite failed"
    imported(clinic.run("right", "wrong"), f"case,trial,label,chosen_by\n{rows}")
    found = clinic.measure()
    assert [(way.chosen_by, way.in_rates) for way in found.yields] == [
        ("imported", True),
        ("imported:suite_failed", False),
    ]
    assert found.labelled == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("boking-monday,0,a,pass", "Did you mean `booking-monday`"),
        ("booking-monday,2,a,pass", "Trials count from 0"),
        ("booking-monday,,a,pass", "2 different answers .* `trial`"),
        ("booking-monday,0,a,maybe", "must be pass or fail"),
        ("booking-monday,0,a,0.5", "must be pass or fail"),
        ("booking-monday,0,,pass", "`labeller` is empty"),
        ("booking-monday,0,judge:x,pass", "a judge's label"),
    ],
)
def test_a_bad_row_is_refused_by_its_line_and_nothing_is_added(clinic, row, message):
    clinic.run("right", "wrong")
    with pytest.raises(InputError, match=rf"labels.csv:3: .*{message}"):
        imported(clinic, f"case,trial,labeller,label\nmoving-monday,0,a,pass\n{row}")
    assert not (clinic.trust / "labels.jsonl").exists()


def test_graded_outputs_can_be_labelled_when_their_run_is_named(project):
    project.write("outputs.csv", "id,prompt,reference,output\nq1,2+2,4,4\nq2,3+3,6,7")
    suite = project.write("sums.yaml", {"agreement": {"holdout_share": 0}})
    project.shiphold("grade", "outputs.csv", "--suite", suite, "--out", "run")
    review = Review.open(suite, [project.folder / "run"])
    import_labels(review, project.write("labels.csv", "case,label\nq1,pass\nq2,fail"))
    found = measure(review)
    assert (found.dev.catch_rate.value, found.next.endswith("run")) == (1, True)
    with pytest.raises(InputError, match="Name the run"):
        Review.open(suite)
