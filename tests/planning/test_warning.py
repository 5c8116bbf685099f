import re

import shiphold


def warnings(project, *args):
    ran = project.shiphold(*args)
    return ran.status, [line for line in ran.stderr.splitlines() if line.startswith("warning")]


def test_it_names_a_margin_that_ships(project, write):
    write([0.97] * 20, max_agent_calls=120)
    status, [warning] = warnings(project, "gate", "suite.yaml", "--out", "first")
    assert status == 4
    margin = float(re.search(r"about (0\.\d+)", warning)[1])
    write([0.97] * 20, max_agent_calls=120, gate={"max_pass_drop": margin})
    assert warnings(project, "gate", "suite.yaml") == (0, [])


def test_a_noisy_agent_is_warned_of_only_once_it_is_known(project, write):
    write([0.5] * 60, max_agent_calls=1200)
    assert warnings(project, "gate", "suite.yaml")[1] == []
    assert "probably hold an unchanged agent" in warnings(project, "gate", "suite.yaml")[1][0]


def test_a_cost_cap_counts_once_the_price_is_known(project, write):
    write([1] * 20, max_cost_usd=1)
    assert warnings(project, "run", "suite.yaml", "--repeats", 2) == (0, [])
    status, found = warnings(project, "gate", "suite.yaml")
    assert (status, len(found)) == (4, 1)


def test_the_starter_is_not_warned_of(project):
    project.shiphold("init")
    for _ in range(2):
        assert warnings(project, "gate", "suite.yaml") == (0, [])


def test_damaged_runs_do_not_break_a_gate(project, write):
    suite = write([1] * 20)
    run = shiphold.run(suite, repeats=2).run
    project.write(f"{run}/outcomes.jsonl", "{]\n")
    project.write(".shiphold/runs/junk/manifest.json", "[")
    assert warnings(project, "gate", "suite.yaml") == (0, [])
