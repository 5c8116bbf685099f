import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.records.marks import Grid, Mark
from shiphold.scorecard.weighing.finding import Terms
from shiphold.scorecard.weighing.rounds import weigh_rounds
from shiphold.suite.schema.policy import Rules


def test_a_gap_in_a_steady_case_takes_no_evidence_from_the_cases_that_split():
    marks = np.full((2, 100, 6), Mark.PASSED, np.int8)
    marks[0, :12, ::2] = marks[1, :12, 1::2] = Mark.FAILED
    marks[:, 12:, 2:] = Mark.NOT_RUN

    def splits():
        grids = (Grid(side, side[:, :0], side[:, :0]) for side in marks)
        terms = Terms(Rules(), 1, np.ones(100, bool), np.ones(100, bool), seed=0)
        found = weigh_rounds(*grids, Repeats(2, 20, exact=False), terms).bounds.rise.second
        return found.ups.tolist(), found.downs.tolist()

    assert splits() == ([3] * 12, [3] * 12)
    marks[:, 12:, 2] = Mark.PASSED
    marks[1, 99, 2] = Mark.UNMEASURED
    assert splits() == ([3] * 12, [3] * 12)
