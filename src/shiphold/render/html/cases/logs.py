"""What a run's logs hold of some cases, as it is stored: secrets are never put back."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack, suppress

import msgspec

from shiphold.gating.existing.parts import Run
from shiphold.records.attempt import Attempt, Failure, Transcript
from shiphold.records.log import read_log

_decode = msgspec.json.Decoder(Transcript).decode


class Logs:
    def __init__(
        self, run: Run, grading: int | None, cases: Collection[str], exits: ExitStack
    ) -> None:
        folder, graded = run.folder, run.manifest.grading if grading is None else grading
        self._last: dict[str, dict[tuple[int, str], Attempt]] = defaultdict(dict)
        for a in folder.attempts(run.manifest, graded):
            if a.case in cases:
                self._last[a.variant][a.trial, a.case] = a
        self._reasons = {
            _place(failure): failure.detail
            for failure in read_log(folder.failures_file, Failure)
            if failure.case in cases and failure.grading in (None, graded)
        }
        has_raw = folder.transcripts_file.exists()
        self._file = exits.enter_context(folder.transcripts_file.open("rb")) if has_raw else None

    def trials(self, variant: str) -> list[Attempt]:
        """The last attempt of each, in run order."""
        last = self._last[variant]
        return [last[key] for key in sorted(last)]

    def why(self, attempt: Attempt) -> str | None:
        return self._reasons.get(_place(attempt))

    def said(self, attempt: Attempt) -> Transcript | None:
        """None where it is absent or damaged."""
        if self._file and attempt.raw is not None:
            with suppress(msgspec.DecodeError, OSError, ValueError, RecursionError):
                self._file.seek(attempt.raw)
                if _place(found := _decode(self._file.readline())) == _place(attempt):
                    return found
        return None


def _place(line: Attempt | Failure | Transcript) -> tuple[str, str, int, int]:
    return line.variant, line.case, line.trial, line.attempt
