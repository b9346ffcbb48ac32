"""Work in batches."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from neurosym.support.bounds import require_positive
from neurosym.support.errors import RecordError

T = TypeVar("T")
R = TypeVar("R")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    require_positive(batch_size=size)
    remaining = iter(items)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk


def each_or_error(
    work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]
) -> list[R | RecordError]:
    """If the batch fails, its halves are tried, so that only the items at fault get an error."""
    try:
        return list(work(items)) if items else []
    except RecordError as error:
        if (half := len(items) // 2) == 0:
            return [error]
        return each_or_error(work, items[:half]) + each_or_error(work, items[half:])
