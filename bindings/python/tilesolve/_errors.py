"""The exceptions and warnings."""

from collections.abc import Iterator
from contextlib import contextmanager

from numpy.linalg import LinAlgError

from ._native import Doubt
from ._types import Index


class NotPositiveDefinite(LinAlgError):
    """The pivot at `a[*batch_index, index, index]` is not positive and finite."""

    __module__ = "tilesolve"

    def __init__(self, message: str, index: int, batch_index: Index = ()) -> None:
        super().__init__(message, index, batch_index)
        self.index = index
        self.batch_index = batch_index

    def __str__(self) -> str:
        pivot = [*self.batch_index, self.index, self.index]
        return f"{self.args[0]} (the pivot is a{pivot})"


class NearlySingularWarning(RuntimeWarning):
    """The column `a[*batch_index, :, index]` depends on the others, to within rounding."""

    __module__ = "tilesolve"

    def __init__(self, message: str, index: int, batch_index: Index = ()) -> None:
        super().__init__(message, index, batch_index)
        self.index = index
        self.batch_index = batch_index

    def __str__(self) -> str:
        column = ", ".join(map(str, [*self.batch_index, ":", self.index]))
        return f"{self.args[0]} (the column is a[{column}])"


def warning_for(doubt: Doubt, batch_index: Index, count: int) -> RuntimeWarning:
    """One for a whole batch, about the first of so many matrices."""
    message = doubt.message
    if count > 1:
        message = f"in the first of {count} such matrices, {message}"
    index = doubt.column - 1
    if doubt.is_singular:
        return NearlySingularWarning(message, index, batch_index)
    return RuntimeWarning(f"{message} (the entry is a{[*batch_index, index, index]})")


def name_of(batch_index: Index) -> str:
    return f"a{list(batch_index)}" if batch_index else "a"


def not_finite(batch_index: Index) -> ValueError:
    name = name_of(batch_index)
    return ValueError(f"{name} holds a NaN or an infinity, or entries that overflow")


def not_hermitian(batch_index: Index, pair: list[int], is_complex: bool) -> ValueError:
    return ValueError(
        f"{name_of(batch_index)} is not {'Hermitian' if is_complex else 'symmetric'} at {pair}; "
        "to read one triangle and ignore the other, pass lower=True or lower=False; "
        "for a general matrix, pass general=True to inv or solve, or use lu"
    )


@contextmanager
def naming_matrix(batch_index: Index) -> Iterator[None]:
    """Makes a numerical failure say which matrix of the batch it is about."""
    try:
        yield
    except NotPositiveDefinite as error:
        raise NotPositiveDefinite(error.args[0], error.index, batch_index) from None
    except LinAlgError as error:
        if batch_index:
            error.args = (f"{error} (the matrix is {name_of(batch_index)})",)
        raise
