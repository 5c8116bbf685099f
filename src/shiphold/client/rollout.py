"""What an application calls. Once it is built, nothing here raises."""

import atexit
import logging
import os
from collections.abc import Callable, Mapping
from threading import Event, Thread
from typing import Literal, Self

from shiphold.errors import InputError, needing_extra

Variant = Literal["baseline", "candidate"]

_log = logging.getLogger("shiphold.client")
_open: set["Rollout"] = set()


class Rollout:
    """Make one for each rollout when the application starts. Threads and forks may share it.

    `url` is that of `shiphold rollout serve`, and `list_url` is for a list served elsewhere.
    """

    def __init__(
        self,
        name: str,
        *,
        candidate: str,
        url: str,
        token: str,
        public_key: str,
        list_url: str | None = None,
        poll_seconds: float = 10.0,
        buffer: int = 100_000,
    ) -> None:
        with needing_extra("client"):
            from shiphold.client.recorder import Recorder
            from shiphold.client.switch import Switch

        if not poll_seconds > 0:
            raise InputError("poll_seconds must be above 0")
        url = url.rstrip("/")
        self.name, self._poll_seconds = name, poll_seconds
        self._switch = Switch(name, candidate, list_url or f"{url}/v1/list", public_key)
        self._recorder = Recorder(name, url, token, buffer)
        self._troubles: dict[str, str] = {}
        self._start()

    def assign(self, unit: object) -> Variant:
        """The variant for a user or session. One without an id gets the baseline."""
        listing = self._switch.live()
        if listing and unit is not None and (text := str(unit)) and listing.exposes(text):
            return "candidate"
        return "baseline"

    def record(self, unit: object, variant: Variant, measurements: Mapping[str, float]) -> None:
        """Without a live list all get the baseline, which is no experiment, so nothing is kept."""
        if unit is None or not self.live:
            return
        try:
            for metric, value in measurements.items():
                self._add(metric, variant, str(unit), value)
        except Exception as error:
            self._drop(error)

    @property
    def live(self) -> bool:
        """Whether a valid list lets the experiment run."""
        return self._switch.live() is not None

    @property
    def dropped(self) -> int:
        """How many measurements were invalid, found the buffer full, or were refused."""
        return self._recorder.dropped

    def refresh(self) -> bool:
        """Poll now, and wait for it. Says whether the list was valid."""
        return self._attempt("the list was not taken", self._switch.poll)

    def flush(self) -> bool:
        """Send now, and wait for it. Says whether everything arrived."""
        return self._attempt("measurements were not sent", self._recorder.send)

    def close(self) -> None:
        """Stop polling, and send what is left. This happens at exit too."""
        _open.discard(self)
        self._closed.set()
        self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        self._closed = Event()
        _open.add(self)
        # Apart, so that a slow receiver delays no kill.
        for job in (self.refresh, lambda: 0), (self.flush, lambda: self._recorder.pause):
            Thread(target=self._repeat, args=job, name="shiphold.client", daemon=True).start()

    def _repeat(self, job: Callable[[], bool], pause: Callable[[], float]) -> None:
        job()
        while not self._closed.wait(self._poll_seconds + pause()):
            job()

    def _add(self, metric: str, variant: str, unit: str, value: float) -> None:
        try:
            self._recorder.add(metric, variant, unit, value)
        except Exception as error:
            self._drop(error)

    def _drop(self, error: Exception) -> None:
        self._recorder.dropped += 1
        if self._recorder.dropped.bit_count() == 1:  # ever more rarely
            _log.warning("%s: dropped measurement %d: %s", self.name, self.dropped, error)

    def _attempt(self, failure: str, job: Callable[[], None]) -> bool:
        try:
            job()
        except Exception as error:
            if self._troubles.get(failure) != str(error):
                _log.warning("%s: %s: %s", self.name, failure, error)
            self._troubles[failure] = str(error)
            return False
        self._troubles.pop(failure, None)
        return True


def _restart_all() -> None:
    for rollout in list(_open):
        rollout._switch.after_fork()
        rollout._recorder.start_afresh()
        rollout._start()


@atexit.register
def _close_all() -> None:
    for rollout in list(_open):
        rollout.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_all)
