import re

import pytest

from shiphold.errors import InputError
from shiphold.online.rollout.plan import Exposure
from tests.online.rollout.making import ROLLOUT, write_rollout


def test_a_step_reaches_its_ring_and_the_named_users_before_it(tmp_path):
    rollout = write_rollout(tmp_path)
    exposures = [*map(rollout.exposure, rollout.settings.steps)]
    assert exposures == [Exposure(), Exposure(("a", "b"), 50), Exposure(("a", "b"), 95)]
    assert rollout.after(rollout.step).name == "last"
    assert rollout.after(rollout.settings.steps[-1]) is None


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("version: 1", "version: 2", 1, "at most 1"),
        ("offline: scorecard.json\n", "", 1, "has no `offline`"),
        ("step: half", "step: halve", 4, "Did you mean `half`"),
        ("percent: 50", "percent: 0", 7, "needs `users` or a `percent`"),
        ("percent: 50", "percent: 99", 12, "rising order"),
        ("percent: 50", "percent: 50%", 7, "Write 10 for"),
        ("ring: early", "ring: erly", 11, "Did you mean `early`"),
        ("bake: 1d", "bake: 1 week", 12, "no duration"),
        ("name: last", "name: half", 12, "two steps named `half`"),
        ("metric: latency_ms", "metric: resolved", 14, "two metrics named `resolved`"),
        ("kind: holdout, ring: all, holdout: 5", "kind: canary, ring: all", 12, "nobody is left"),
        ("margin: 200", "margin: 10%", 15, "own unit"),
        ("margin: 200", "margin: 30000", 15, "less than the distance"),
        (", max: 20000", "", 15, "has no `max`"),
        ("better: lower", "beter: lower", 15, "Did you mean `better`"),
        ("shiphold.eval.judge_score", "score", 10, "judged on grades"),
        ("{file: eval.token}", "hunter2-the-secret", 18, "{env: NAME}"),
        ("  tokens", "  clickhouse: {url: 'http://u:hunter2@h'}\n  tokens", 18, "host and a port"),
        ("  tokens", "  collector: {gateway: {}, eval: {}}\n  tokens", 17, "needs its own"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, old, new, line, said):
    with pytest.raises(InputError) as refused:
        write_rollout(tmp_path, ROLLOUT.replace(old, new))
    assert said in str(refused.value)
    assert refused.value.line == line
    assert "hunter2" not in str(refused.value)


def test_grades_alone_cannot_carry_a_rollout(tmp_path):
    only_shadow = re.sub(r"step: half\n|  - \{name: (half|last).*\n", "", ROLLOUT)
    only_grades = re.sub(r"metric: (resolved|latency_ms)", r"\g<0>, source: eval", ROLLOUT)
    for text in only_shadow, only_grades:
        with pytest.raises(InputError, match="grades cannot promote"):
            write_rollout(tmp_path, text)
