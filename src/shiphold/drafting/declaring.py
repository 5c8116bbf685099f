"""The categories of a suite that shiphold writes."""

from collections import Counter
from collections.abc import Callable

from shiphold.drafting.sampling import Survey
from shiphold.suite.schema.declared import Category
from shiphold.wording import count


def categories_of(survey: Survey, redact: Callable[[str], str]) -> dict[str, Category]:
    """Shares are rounded down, so that they add up to no more than all."""
    total, traces = survey.traces.total(), Counter[str]()
    for name, number in survey.traces.items():
        traces[redact(name)] += number
    observed = set(map(redact, survey.observed))
    return {
        name: Category(
            share=number * 10_000 // total / 10_000,
            share_source=f"{number:,} of {count(total, 'imported trace')}",
            draft=name not in observed,
        )
        for name, number in traces.most_common()
    }
