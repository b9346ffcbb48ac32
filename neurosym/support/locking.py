"""One process at a time in a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from neurosym.support.errors import NeurosymError
from neurosym.support.writing import LOCK, write_errors

IN_USE = "the folder is in use by another command; wait for that, or choose another --out"


@contextmanager
def locked(folder: Path, *, refusal: str = "", lock: Path | None = None) -> Iterator[None]:
    """Wait for any other holder, or else raise the ``refusal``.

    The ``lock`` file is by default in the folder. It goes afterwards, as do any folders that were
    made for it and are still empty.
    """
    lock = lock or folder / LOCK
    if folder.exists() and not folder.is_dir():
        raise NeurosymError("already exists and is not a folder; choose another --out", at=folder)
    missing = [each for each in lock.parents if not each.exists()]
    with ExitStack() as stack:
        with write_errors(folder):
            lock.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(lock).acquire(blocking=not refusal))
            except filelock.Timeout:
                raise NeurosymError(refusal, at=folder) from None
        try:
            yield
        finally:
            with suppress(OSError):
                if refusal:  # else a process that is waiting may have opened it already
                    lock.unlink()
                for each in missing:
                    each.rmdir()
