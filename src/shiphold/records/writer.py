"""Writing a run folder: by one process at a time, with secrets scrubbed."""

import asyncio
import os
import shlex
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

import filelock
import msgspec
from msgspec.structs import replace

from shiphold.errors import InputError, ShipholdError
from shiphold.records.attempt import Attempt, Failure, Grade, Transcript, key_of
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.gitignore import ignored_by_git
from shiphold.records.log import Log
from shiphold.records.manifest import Manifest
from shiphold.records.privacy.lines import scrubbed
from shiphold.records.privacy.secrets import Secrets
from shiphold.suite.schema.suite_file import Case
from shiphold.values import encode
from shiphold.wording import clip

MAX_DETAIL = 2000


class RunWriter(ExitStack):
    """Holds the run's lock while open. The system frees it if the process is killed.

    Enter it for a run that exists. A new one touches the disk only from `create` on.
    """

    def __init__(self, folder: RunFolder, secrets: Secrets) -> None:
        super().__init__()
        self.folder = folder
        self.secrets = secrets
        self._logs: list[Log] = []
        self._flush_is_due = self._flush_failed = False

    def __enter__(self) -> Self:
        try:
            lock = filelock.FileLock(ignored_by_git(self.folder.raw) / "lock", blocking=False)
            self.enter_context(lock)
        except filelock.Timeout:
            message = "another process is writing this run. Wait for it to end, or stop it"
            raise InputError(message, self.folder.path) from None
        self._outcomes = self._open(self.folder.outcomes_file)
        return self

    def create(self) -> None:
        self.__enter__()
        _require_unused(self.folder)  # another process may have got there first

    def _open(self, path: Path) -> Log:
        log = Log(path)
        self.callback(log.close)
        self._logs.insert(0, log)  # so that no attempt is on disk ahead of its transcript
        return log

    @cached_property
    def _transcripts(self) -> Log:
        return self._open(self.folder.transcripts_file)

    @cached_property
    def _failures(self) -> Log:
        return self._open(self.folder.failures_file)

    @cached_property
    def _grades(self) -> Log:
        return self._open(self.folder.grades_file)

    def flush(self) -> None:
        try:
            for log in self._logs:
                log.flush()
        except OSError as error:
            raise self._cannot_write(error) from None
        self._flush_is_due = self._flush_failed = False

    def _cannot_write(self, error: OSError) -> ShipholdError:
        run = shlex.quote(str(self.folder.path))
        step = f"use --resume {run}" if self.folder.manifest_file.exists() else "start again"
        message = f"cannot write {run}: {error.strerror}. What was written is kept"
        return ShipholdError(f"{message}: make room, then {step}")

    def _flush_soon(self) -> None:
        """Attempts that end in one turn of the loop share a write, ahead of the next calls."""
        if self._flush_failed:
            self.flush()  # now there is a caller to take the error
        elif not self._flush_is_due:
            self._flush_is_due = True
            asyncio.get_running_loop().call_soon(self._try_flush)

    def _try_flush(self) -> None:
        try:
            self.flush()
        except ShipholdError:
            self._flush_failed = True

    def save_manifest(self, manifest: Manifest) -> None:
        self.flush()
        draft = self.folder.raw / "manifest.draft"
        try:
            with draft.open("wb") as file:
                file.write(msgspec.json.format(encode(manifest), indent=1) + b"\n")
                if self.folder.manifest_file.exists():  # a power cut must not leave an empty one
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise self._cannot_write(error) from None
        draft.replace(self.folder.manifest_file)

    def save_cases(self, cases: Iterable[Case]) -> None:
        """Keep cases that no suite holds, so that the run can be graded again."""
        log = self._open(self.folder.cases_file)
        for case in cases:
            line = encode(case)
            log.append(encode(self.secrets.scrub(case)) if self.secrets.occur_in(line) else line)

    def add_transcript(self, transcript: Transcript) -> int:
        """Write it ahead of its attempt, and return the attempt's `raw`."""
        line = encode(transcript)
        if self.secrets.occur_in(line):
            line = encode(scrubbed(transcript, self.secrets))
        return self._transcripts.append(line)

    def add_attempt(self, attempt: Attempt, detail: str | None) -> Attempt:
        """Write the line that makes the attempt count, and return it as written."""
        if detail is not None:
            self._add_failure(attempt, attempt.grading if attempt.checks else None, detail)
        line = encode(attempt)
        has_text = attempt.model_ids or attempt.trace_id or attempt.scores or attempt.agent_scores
        if has_text and self.secrets.occur_in(line):
            attempt = scrubbed(attempt, self.secrets)
            line = encode(attempt)
        self._outcomes.append(line)
        self._flush_soon()
        return attempt

    def add_grade(self, grade: Grade, detail: str | None) -> None:
        if detail is not None:
            self._add_failure(grade, grade.grading, detail)
        if grade.scores:
            grade = replace(grade, scores=self.secrets.scrub(grade.scores))
        self._grades.append(encode(grade))
        self._flush_soon()

    def _add_failure(self, of: Attempt | Grade, grading: int | None, detail: str) -> None:
        # Scrub first: a secret that was clipped in half would no longer be found.
        text = clip(self.secrets.scrub_text(detail), MAX_DETAIL).encode(errors="replace").decode()
        self._failures.append(encode(Failure(*key_of(of), grading, text)))


def unused_folder(out: Path | None) -> RunFolder:
    """Where a new run can go: `out`, or else a new id."""
    folder = RunFolder(out or RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")
    _require_unused(folder)
    return folder


def new_writer(out: Path | None, secrets: Secrets, exits: ExitStack) -> RunWriter:
    return exits.push(RunWriter(unused_folder(out), secrets))


def _require_unused(folder: RunFolder) -> None:
    if folder.manifest_file.exists():
        message = "there is a run here already. Choose another --out, or carry it on with --resume"
        raise InputError(message, folder.path)
    results, raw = folder.outcomes_file, folder.raw
    foreign_raw = not (raw / ".gitignore").exists() and (raw.is_file() or any(raw.glob("*")))
    if folder.path.is_file() or foreign_raw or (results.exists() and results.stat().st_size):
        raise InputError("a run here would mix with other files. Choose another --out", folder.path)
