import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from http.client import HTTPException

import pytest

from tests.conftest import Project
from tests.review.served import serving
from tests.trust.people.clinic import Clinic
from tests.trust.people.conftest import clinic as clinic

HELLO = json.dumps({"by": "a"})


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("served"))
    with chdir(project.folder):
        ran = Clinic(project).run("right", "wrong")
    with serving(ran) as served:
        yield served


def test_the_page_and_its_data_need_the_token(served):
    assert served.link.startswith("http://127.0.0.1:")
    assert served.request("GET", f"/?token={served.token}")[0] == 200
    for path in "/", "/?token=", "/?token=%C3%A9", f"/?token={served.token[:-1]}":
        assert served.request("GET", path)[0] == 401
    assert served.request("POST", f"/api/hello?token={served.token}", HELLO)[0] == 401
    assert served.post("hello", HELLO, Authorization="Bearer other")[0] == 401


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(served, header):
    assert served.post("hello", HELLO, **header)[0] == 403


def test_every_answer_is_sealed(served):
    for path in f"/?token={served.token}", "/static/app.js", "/":
        _, headers, _ = served.request("GET", path)
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert headers["Referrer-Policy"] == "no-referrer"
        assert not {"Set-Cookie", "Access-Control-Allow-Origin"} & set(headers)


def test_only_the_pages_own_files_are_served(served):
    assert served.request("GET", "/static/..%2Fserver.py")[0] == 404


def test_bad_requests_are_refused_with_a_reason(served):
    label = {"by": "a", "trial": "0" * 16, "chosen_by": "random", "passed": True}
    for body, status, reason in (
        ("{", 400, "cannot be read"),
        (json.dumps({**label, "passed": "yes"}), 400, "passed"),
        (json.dumps({**label, "by": " "}), 422, "name"),
        (json.dumps(label), 422, "in no run"),
        (" " * (2**20 + 1), 413, "size"),
    ):
        found, _, text = served.post("label", body)
        assert (found, reason in text) == (status, True), text


def test_no_acknowledged_label_is_lost_when_busy_servers_are_killed(clinic):
    clinic.run(*["right"] * 20)
    acknowledged = []

    def work(served, name):
        with suppress(OSError, HTTPException):
            while True:
                acknowledged.append((name, served.label_next(name)))
                if len(acknowledged) >= 40:
                    served.process.kill()

    with serving(clinic) as one, serving(clinic) as other, ThreadPoolExecutor(4) as people:
        list(people.map(work, [one, one, other, other], "abcd"))
    review = clinic.review()
    book = review.book()
    labels = [*book.practice, *(x for said in book.opinions.values() for x in said.labels.values())]
    assert len(acknowledged) >= 40
    assert set(acknowledged) <= {(label.labeller, label.trial) for label in labels}
    assert {trial for _, trial in acknowledged} <= review.pool.copies.read().keys()
