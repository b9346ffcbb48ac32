"""Less work for the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def settled_heap() -> Iterator[None]:
    """Planning makes many small objects, so the collector runs often; spare it torch's own."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
