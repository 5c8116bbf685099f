"""Which scores belong to the checks, so that an agent cannot grade itself."""

from collections.abc import Iterable, Mapping

Scores = Mapping[str, float]


class Scorebook:
    """Checks do not declare their scores, so the names are learnt as the checks answer."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._unheard: set[object] = set()

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def expect(self, check: object) -> None:
        """Note a check that may give scores."""
        self._unheard.add(check)

    def hear(self, check: object, scores: Scores | None) -> None:
        self._unheard.discard(check)
        self.reserve(scores or ())

    def merge(self, claimed: Scores | None, given: Scores | None, *, whole: bool) -> Scores | None:
        """The scores that checks have `given`, and those `claimed` by the agent that may stand.

        Unless the grading is `whole`, any name might belong to a check that has yet to answer.
        """
        if not claimed or (self._unheard and not whole):
            return given or None
        own = {name: value for name, value in claimed.items() if name not in self._taken}
        return {**own, **(given or {})} or None
