"""What a suite declares, for the person who signs off a checkpoint."""

from typing import Self

from msgspec import Struct

from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import Category, CoverageList, FailureMode, Inventory, Rule
from shiphold.suite.schema.policy import Budgets
from shiphold.trust.cases.allocation import Allocation, allocate


class Design(Struct, frozen=True):
    inventory: Inventory
    categories: dict[str, Category]
    failure_modes: dict[str, FailureMode]
    coverage: CoverageList | None
    budgets: Budgets
    standard: tuple[Rule, ...]
    allocation: Allocation | None
    """None unless the suite declares categories to share its cases among."""

    @classmethod
    def of(cls, suite: Suite) -> Self:
        lists = suite.inventory, suite.categories, suite.failure_modes, suite.coverage
        sizes = allocate(suite) if suite.categories else None
        return cls(*lists, suite.settings.budgets, suite.standard, sizes)
