import pytest

from shiphold import InputError
from shiphold.importers.metrics import read_metrics


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "\ufeffVersion;RMSE\r\n7;2,5\r\n8;\r\n"),
        ("m.jsonl", '{"version": 7, "rmse": 2.5}\n{"version": "8", "rmse": null}\n'),
    ],
)
def test_a_table_of_metrics_has_a_row_for_each_version(project, name, text):
    assert read_metrics(project.write(name, text), ["rmse"]) == {"7": {"rmse": 2.5}, "8": {}}


def test_results_by_case_are_no_table_of_metrics(project):
    assert read_metrics(project.write("r.csv", "version,case,passed\n7,a,1\n"), ["rmse"]) is None


def test_a_version_with_two_rows_is_refused(project):
    with pytest.raises(InputError, match=r"m\.csv:3: an earlier row"):
        read_metrics(project.write("m.csv", "version,rmse\n7,1\n7,9\n"), ["rmse"])
