"""The cells of a matrix, with its last axis across and the others down."""

from msgspec import Struct


class Matrix(Struct, frozen=True):
    across: list[str]
    down: dict[str, list[str | None]]
    """For each row, the variant in each column."""


def matrix_of(variants: list[str]) -> Matrix:
    places = {name.rpartition("/")[::2]: name for name in variants}
    across = list(dict.fromkeys(column for _, column in places))
    return Matrix(across, {row: [places.get((row, c)) for c in across] for row, _ in places})
