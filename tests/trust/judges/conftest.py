import csv
import shutil
from pathlib import Path

import pytest

from shiphold.trust.judges.calibration import calibrate
from shiphold.trust.runs import open_suite
from tests.in_process import project as project


class JudgedSuite:
    """A suite with the judge `fine`, and simulated labels for it."""

    def __init__(self, project):
        self.project = project
        self.path = Path("suite.json")
        self.trust = Path("suite.trust")
        shutil.copy(Path(__file__).with_name("simulated_judges.py"), project.folder)
        self.write_suite()

    def write_suite(self, backend="reads", judge=(), **keys):
        suite = {
            "agent": {"python": "simulated_judges:agent"},
            "cases": [{"id": "one", "input": "good"}],
            "checks": [
                {"name": "fine", "judge": {"id": "fine", "question": "Fine?", **dict(judge)}}
            ],
            "judge": self.backend(backend),
            "repeats": 1,
            "max_attempts": 1,
        }
        self.project.write("suite.json", suite | keys)

    def backend(self, name, **keys):
        return {"python": f"simulated_judges:{name}", "probabilistic": name == "eager", **keys}

    @property
    def suite(self):
        return open_suite(self.path)

    def rows(self, good, bad):
        passes = [{"input": "q", "output": f"good {n}", "label": "pass"} for n in range(good)]
        return passes + [{"input": "q", "output": f"bad {n}", "label": "fail"} for n in range(bad)]

    def save(self, rows, name="labels.csv"):
        with Path(name).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
        return Path(name)

    def read(self, name):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def calibrate(self, rows=None, by="a"):
        return calibrate(self.suite, (), self.save(rows) if rows else None, by)

    def worth(self, rows=None, by="a"):
        return self.calibrate(rows, by).judges["fine"]


@pytest.fixture
def judged(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return JudgedSuite(project)
