"""One process at a time in a folder."""

from contextlib import AbstractContextManager
from pathlib import Path

import filelock

from neurosym.support.errors import NeurosymError
from neurosym.support.writing import LOCK, write_errors


def locked(folder: Path, *, refusal: str = "") -> AbstractContextManager[object]:
    """Make the folder if need be. Wait for any other holder, or else raise the ``refusal``."""
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return filelock.FileLock(folder / LOCK).acquire(blocking=not refusal)
        except filelock.Timeout:
            raise NeurosymError(refusal, at=folder) from None
