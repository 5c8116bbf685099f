import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = {name: each for name, each in PROJECT["optional-dependencies"].items() if name != "dev"}
BY_VERSION = {"backports", "compression"}
"""zstd is in the standard library from Python 3.14."""


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


def imported():
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_source_imports():
    packages = set(imported()) - sys.stdlib_module_names - BY_VERSION - {"shiphold", "pytest"}
    homes = packages_distributions()
    providers = {package: names(homes[package]) for package in packages}
    base = names(PROJECT["dependencies"]) - {"backports.zstd"}
    declared = base.union(*map(names, EXTRAS.values()))
    assert [package for package, found in providers.items() if not found & declared] == []
    assert base - set().union(*providers.values()) == set()
