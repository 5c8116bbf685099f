"""lm-eval's output: a file of samples for each task, and a file of results that describes them."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.formats.documents import Document
from shiphold.formats.json_stream import read_parts
from shiphold.formats.json_text import JSON_LINES
from shiphold.importers.logs.log import Format, Log, Trial, digest, typed
from shiphold.wording import some

_SAMPLES_FILE = re.compile(r".*?samples_(.+?)(?:_\d{4}-\d\d-\d\dT[-\d.]+)?")


class _Sample(Struct):
    doc_id: int
    doc: Any
    target: Any = None
    filter: str = "none"
    metrics: list[str] | None = None


class _Size(Struct):
    effective: int


class _Results(Struct):
    model_name: str | None = None
    sizes: dict[str, _Size] = field(default_factory=dict, name="n-samples")
    higher_is_better: dict[str, dict[str, Any] | None] = {}


def _read(path: Path) -> Iterator[Log]:
    if path.suffix.lower() in JSON_LINES:
        yield _read_samples(path, path.stem)
        return
    results = typed(next(read_parts(path))[1], _Results)
    logs = [_read_samples(file, results.model_name or path.stem) for file in _files_of(path)]
    absent = sorted(results.sizes.keys() - {log.task for log in logs})
    for log in logs:
        directions = results.higher_is_better.get(log.task) or {}
        names = {name for trial in log.trials for name in trial.scores}
        yield replace(
            log,
            planned=size.effective if (size := results.sizes.get(log.task)) else None,
            ending=f"is of a run whose samples of {some(absent)} are missing" if absent else None,
            lower_is_better=frozenset(n for n in names if directions.get(n.split(",")[0]) is False),
        )


def _files_of(results: Path) -> list[Path]:
    """The files of one run end in the same time stamp."""
    stamp = glob.escape(results.stem.rpartition("_")[2])
    if files := sorted(results.parent.glob(f"*samples*_{stamp}.jsonl")):
        return files
    raise InputError(
        "these are only averages, and their samples are not beside them. Run lm-eval with "
        "--log_samples, and keep the names of its files",
        results,
    )


def _read_samples(path: Path, variant: str) -> Log:
    """A document has a line for each filter, and these are one trial."""
    trials: dict[int, Trial] = {}
    for _, part in read_parts(path):
        sample = typed(part, _Sample)
        given, expected = digest(sample.doc), digest(sample.target)
        new = Trial(variant=variant, case=str(sample.doc_id), input=given, expected=expected)
        known, scores = trials.get(sample.doc_id, new), dict(_scores(sample, part))
        if known.scores.keys() & scores.keys():
            raise part.refuse(f"document {sample.doc_id} is here twice. Give each run its own file")
        trials[sample.doc_id] = replace(known, scores={**known.scores, **scores})
    named = _SAMPLES_FILE.fullmatch(path.stem)
    return Log(path=path, task=named[1] if named else path.stem, trials=list(trials.values()))


def _scores(sample: _Sample, part: Document) -> Iterator[tuple[str, float]]:
    """A metric of the whole corpus, such as BLEU, has no number for one document."""
    for name in sample.metrics or [key for key in part.value if key not in ("doc_id", "target")]:
        if isinstance(value := part.value.get(name), int | float) and abs(value) < 1e308:
            yield name if sample.filter == "none" else f"{name},{sample.filter}", float(value)


FORMAT = Format("lm-eval", frozenset({"$.filtered_resps", "$.n-shot"}), _read)
