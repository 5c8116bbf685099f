"""The commands of the docs that `make test` cannot run."""

# The page, how the command starts ("" for all), why, and the file under tests/ that covers it.
NOT_RUN = [
    ("README.md", "pip ", "downloads packages", "live/test_install.py"),
    ("README.md", "make demo", "installs packages first", "cli/test_commands.py"),
    ("README.md", "make test", "runs these tests", None),
    ("docs/install.md", "pip ", "downloads packages", "live/test_install.py"),
    ("docs/clusters.md", "", "needs a Dask cluster", "runner/cluster/test_cluster.py"),
    ("docs/harnesses.md", "npm ", "downloads the CLIs", "live/test_harnesses.py"),
    ("docs/harnesses.md", "podman ", "downloads an image", None),
    ("docs/rollouts.md", "pip ", "downloads packages", "live/test_install.py"),
    ("docs/rollouts.md", "shiphold rollout serve", "needs ClickHouse", "live/test_rollout.py"),
    ("docs/rollout-evidence.md", "pip ", "downloads packages", "live/test_install.py"),
    (
        "docs/rollout-evidence.md",
        ("shiphold rollout serve", "shiphold rollout analyze"),
        "needs ClickHouse",
        "live/test_evidence.py",
    ),
    ("examples/node/README.md", "", "needs Node.js", "live/test_examples.py"),
    ("examples/pydantic-ai/README.md", "", "downloads Pydantic AI", "live/test_examples.py"),
    ("examples/two-models/README.md", "", "downloads two models", "live/test_real_models.py"),
    ("examples/upgrade-gate/README.md", "", "downloads the CLIs", "live/test_harnesses.py"),
]


def rows_for(page, step):
    return [row for row in NOT_RUN if row[0] == page and step.code.startswith(row[1])]
