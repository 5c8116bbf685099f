"""Published figures, reproduced through the command."""

import pytest


def test_tau_bench_pass_pow_k(project, shared_data):
    card = project.shiphold("report", shared_data / "trials/taubench_airline.csv", "--json").card
    found = [each["value"] for each in card["variants"]["gpt-4o"]["pass_pow_k"].values()]
    assert found == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


@pytest.mark.parametrize(
    ("file", "published"),
    [
        ("axi_github", {"axi": (100, 4.26), "cli": (86, 4.58), "mcp-no-toolsearch": (87, 12.59)}),
        (
            "axi_browser",
            {
                "agent-browser": (100, 12.95),
                "chrome-devtools-mcp-code": (99, 17.46),
                "pinchtab": (86, 12.72),
            },
        ),
    ],
)
def test_axi_pass_rates_and_costs(project, shared_data, file, published):
    variants = project.shiphold("report", shared_data / f"trials/{file}.csv", "--json").card[
        "variants"
    ]
    found = {
        n: (round(v["pass_rate"]["value"] * 100), round(v["cost_usd"], 2))
        for n, v in variants.items()
    }
    assert published.items() <= found.items()


def test_openhands_pass_rates(project, shared_data):
    ran = project.shiphold("report", shared_data / "trials/openhands_swebench_k1.csv", "--json")
    found = [ran.card["variants"][f"claude-opus-4-{n}"]["pass_rate"]["value"] for n in (5, 6, 7)]
    assert (ran.status, found) == (0, pytest.approx([0.766, 0.768, 0.816]))


def test_axi_to_cli_is_blocked_by_name(project, shared_data):
    source = shared_data / "trials/axi_github.csv"
    ran = project.installed("compare", source, "--baseline", "axi", "--candidate", "cli")
    assert ran.status == 3
    assert "2 cases regressed: list_labels, weekly_catchup" in ran.stdout
