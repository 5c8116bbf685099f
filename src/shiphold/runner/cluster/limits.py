"""What a suite may ask for that cannot be kept to on several machines."""

from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at


def vet_for_cluster(suite: Suite) -> None:
    settings = suite.settings
    has_inner_calls = judges_of(suite) or any(case.has_turns for case in suite.cases)
    flaws = {
        "shared_world": settings.shared_world and "`shared_world` runs one trial at a time",
        "max_calls_per_minute": (settings.max_calls_per_minute and has_inner_calls)
        and "workers cannot share `max_calls_per_minute` for later turns and judges",
        "agent": any(each.agent and each.agent.replay for each in suite.variants)
        and "the recordings of a `replay` agent are kept on this machine",
    }
    for key, flaw in flaws.items():
        if flaw:
            raise refuse_at(suite, f"{flaw}. Remove it, or leave out --cluster", key=key)
