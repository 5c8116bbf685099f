"""Finds the judges that a command or a file names."""

import shlex
from collections.abc import Sequence

from msgspec import UNSET

from shiphold import values
from shiphold.errors import InputError
from shiphold.suite.judges import Judge, check_name, judges_of, load_judge
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import some, suggest


def named_judges(suite: Suite, names: Sequence[str] = ()) -> dict[str, Judge]:
    """These judges or else all, by the names of their checks. `judge:` may be left off a name."""
    if not (judges := judges_of(suite)):
        raise InputError("the suite has no judge. Add a check such as `judge: FILE`", suite.path)
    return {name: judges[name] for name in [full_name(n, list(judges)) for n in names] or judges}


def one_judge(suite: Suite, name: str | None) -> tuple[str, Judge]:
    judges = named_judges(suite, [name] if name else [])
    if len(judges) > 1:
        raise InputError(f"the suite has the judges {some(list(judges))}. Choose one with --judge")
    return judges.popitem()


def full_name(name: str, known: Sequence[str]) -> str:
    for spelling in (name, f"judge:{name}"):
        if spelling in known:
            return spelling
    raise InputError(f"the suite has no judge `{name}`. {suggest(name, known)}")


def cases_judged_by(name: str, suite: Suite) -> Sequence[Case]:
    names: dict[bytes, str] = {}

    def name_of(check: Check) -> str:
        if (key := values.encode(check)) not in names:
            names[key] = check_name(check, load_judge(check.setting, suite.folder))
        return names[key]

    def has_it(checks: Sequence[Check]) -> bool:
        return any(check.judge is not UNSET and name_of(check) == name for check in checks)

    return suite.cases if has_it(suite.checks) else [c for c in suite.cases if has_it(c.checks)]


def command(verb: str, suite: Suite, name: str, *more: str) -> str:
    return shlex.join(["shiphold", "judge", verb, str(suite.path), "--judge", name, *more])
