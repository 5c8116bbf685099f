"""Judges as they are used: read from a file, a built-in's name or a question in place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from msgspec import UNSET, Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.documents import open_document
from shiphold.suite.convert import convert
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.judge import YES_NO, Backend, Criterion, JudgeSpec, Part, passing_options
from shiphold.wording import suggest

BUILT_IN = Path(__file__).with_name("built_in_judges")
PLACEHOLDER = re.compile(r'\{\{\s*([^{}"]*?)\s*\}\}')


class Option(Struct, frozen=True):
    meaning: str
    credit: float
    """From 0 to 1: how near a pass this answer is."""


class Question(Struct, frozen=True):
    """Every form of judge comes down to weighted questions, each with fixed answers."""

    name: str
    kind: Literal["yes_no", "choice", "levels"]
    text: str
    options: Mapping[str, Option]
    weight: float = 1.0


class Judge(Struct, frozen=True, kw_only=True):
    id: str
    version: str
    sees: tuple[str, ...]
    """Parts, and the paths into parts that placeholders name, such as `input.topic`."""
    may_be_empty: tuple[str, ...] = ()
    guidance: str = ""
    questions: tuple[Question, ...]
    threshold: float = 0.5
    """The least score that passes, until a calibration chooses one."""
    min_tpr: float = 0.75
    min_tnr: float = 0.75
    backend: Backend | None = None
    """Its own, in place of the suite's."""
    file: Path | None = None
    """None for a built-in, and for one written in place."""


def load_judge(source: str | Path | JudgeSpec, folder: Path) -> Judge:
    """Raises InputError for a fault in the judge's file, and ValueError for any other."""
    if isinstance(source, JudgeSpec):
        return _judge(source, source.id or _id_from_text(source))
    if (file := folder / source).is_file():
        return _read(file, file)
    built_in = {file.stem: file for file in sorted(BUILT_IN.glob("*.yaml"))}
    if str(source) in built_in:
        return _read(built_in[str(source)], None)
    if " " in str(source):
        raise ValueError("to ask a question in place, write `judge: {question: ...}`")
    hint = suggest(str(source), built_in)
    raise ValueError(f"there is no judge file {file}, nor a built-in judge of that name. {hint}")


def judges_of(suite: Suite) -> dict[str, Judge]:
    """The suite's judges by the names of their checks. One name means one judge in every case."""
    judges: dict[str, Judge] = {}
    for check, case in _distinct_judge_checks(suite):
        try:
            judge = load_judge(check.setting, suite.folder)
            if judges.setdefault(name := check_name(check, judge), judge) != judge:
                raise ValueError(f"two different judges go by `{name}`. Give one a `name`")
        except ValueError as error:
            raise refuse_at(suite, str(error), case=case, key="checks") from None
    return judges


def backends_of(suite: Suite) -> list[Backend]:
    """The suite's, and those of the judges that can be read. `judges_of` refuses any other."""
    backends = [suite.settings.judge]
    for check, _ in _distinct_judge_checks(suite):
        with suppress(InputError, ValueError):
            backends.append(load_judge(check.setting, suite.folder).backend)
    return [backend for backend in backends if backend]


def check_name(check: Check, judge: Judge) -> str:
    return check.name or f"judge:{judge.id}"


def _distinct_judge_checks(suite: Suite) -> Iterator[tuple[Check, str | None]]:
    """Each with the first case that has it, or None for the suite's own."""
    owners = [(suite.checks, None), *((c.checks, str(c.id)) for c in suite.cases if c.checks)]
    seen: set[bytes] = set()
    for checks, case in owners:
        for check in checks:
            if check.judge is not UNSET and (key := values.encode(check)) not in seen:
                seen.add(key)
                yield check, case


def _read(path: Path, file: Path | None) -> Judge:
    document = open_document(path)
    spec = convert(document, JudgeSpec)
    if spec.version is None:
        raise InputError("a judge's file needs a `version`. Add `version: 1`", path, 1)
    try:
        return _judge(spec, spec.id or path.stem, file)
    except ValueError as error:
        raise document.refuse(str(error), "rubric" if spec.rubric else "question") from None


def _judge(spec: JudgeSpec, judge_id: str, file: Path | None = None) -> Judge:
    questions = tuple(map(_criterion, spec.rubric)) if spec.rubric else (_question(spec),)
    if not all(question.text.strip() for question in questions):
        raise ValueError("the `question` is blank. Say what the judge is to decide")
    meanings = [option.meaning for question in questions for option in question.options.values()]
    named = _placeholders([spec.guidance, *(question.text for question in questions), *meanings])
    return Judge(
        id=judge_id,
        version=str(1 if spec.version is None else spec.version),
        sees=tuple(dict.fromkeys((*spec.sees, *named))),
        may_be_empty=spec.may_be_empty,
        guidance=spec.guidance.strip(),
        questions=questions,
        threshold=spec.pass_line or 0.5,
        min_tpr=spec.min_tpr,
        min_tnr=spec.min_tnr,
        backend=spec.backend,
        file=file,
    )


def _question(spec: JudgeSpec) -> Question:
    options = _credited(spec.choices or dict.fromkeys(YES_NO, ""), passing_options(spec.passes))
    return Question("q", "choice" if spec.choices else "yes_no", spec.question or "", options)


def _criterion(line: Criterion) -> Question:
    if line.levels is None:
        options = _credited(dict.fromkeys(YES_NO, ""), passing_options(line.passes))
        return Question(line.name, "yes_no", line.question, options, line.weight)
    top = len(line.levels) - 1
    options = {str(rank): Option(level, rank / top) for rank, level in enumerate(line.levels)}
    return Question(line.name, "levels", line.question, options, line.weight)


def _credited(meanings: Mapping[str, str], passing: Sequence[str]) -> dict[str, Option]:
    return {name: Option(meaning, float(name in passing)) for name, meaning in meanings.items()}


def _placeholders(texts: Sequence[str]) -> Iterator[str]:
    for path in PLACEHOLDER.findall("\n".join(texts)):
        if (part := path.partition(".")[0]) not in get_args(Part):
            hint = suggest(part, get_args(Part))
            raise ValueError(f"`{{{{{path}}}}}` cannot be filled: a trial has no `{part}`. {hint}")
        yield path


def _id_from_text(spec: JudgeSpec) -> str:
    text = spec.question or " ".join(line.question for line in spec.rubric or ())
    words = re.findall(r"\w{1,20}", text.lower())[:5]
    return "-".join([*words, values.fingerprint(text)[:6]])
