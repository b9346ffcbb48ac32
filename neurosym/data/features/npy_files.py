"""Open NumPy's files without unpickling anything."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError


def map_array(path: Path) -> NDArray[np.generic]:
    with _faults(path):
        array: NDArray[np.generic] = np.lib.format.open_memmap(path, mode="r")
    return array


def read_archive(path: Path, wanted: Collection[str]) -> dict[str, NDArray[np.generic] | None]:
    """Every key of a ``.npz``, with its array if it is wanted. The others may be pickles."""
    with _faults(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        return {fold(key): archive[key] if fold(key) in wanted else None for key in archive}


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise RecordError(f"cut short, or not a plain NumPy array ({error})", at=path) from None
    except OSError as error:
        raise NeurosymError(f"cannot be read: {error.strerror or error}", at=path) from None
