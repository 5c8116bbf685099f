"""How closely the suite must agree with people to be called validated."""

from typing import Annotated

from msgspec import Meta

from shiphold.suite.schema.fields import Positive, Share, Strict


class Floors(Strict, frozen=True, omit_defaults=False):
    """What a suite and each of its categories must reach on trials that people labelled."""

    min_catch_rate: Share = 0.85
    min_clean_pass_rate: Share = 0.85
    min_labels: Positive = 60
    min_each: Positive = 15
    """Of trials that people pass, and of trials that they fail."""
    min_each_in_category: Positive = 5
    """The same, among the dev trials of one category."""
    holdout_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.2
