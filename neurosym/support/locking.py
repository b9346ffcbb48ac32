"""One process at a time in a folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from neurosym.support.errors import NeurosymError


@contextmanager
def locked(folder: Path, *, refusal: str = "") -> Iterator[None]:
    """Wait for any other holder, or else raise the ``refusal``.

    The system drops this lock when its process dies, so none is ever stale.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (fcntl.LOCK_NB if refusal else 0))
            except BlockingIOError:
                raise NeurosymError(refusal, at=folder) from None
            except OSError:
                pass  # some network file systems have no locks
        yield
