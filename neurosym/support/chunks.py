"""`itertools.batched`, which Python 3.11 lacks."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from neurosym.support.bounds import require_positive

T = TypeVar("T")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    require_positive(batch_size=size)
    remaining = iter(items)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk
