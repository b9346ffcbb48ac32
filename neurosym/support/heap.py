"""Less work for the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 100_000  # more than a batch's plans and graph hold, which die without its help


@contextmanager
def settled_heap() -> Iterator[None]:
    """Planning makes many small objects, so collect less often, and never among torch's own."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(thresholds[0] and _NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
