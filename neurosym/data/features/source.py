"""What a store is made from: images' features, one after another, in a fixed order."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosym.data.joins import image_stem
from neurosym.support.errors import NeurosymError, brief


class Entry(NamedTuple):
    """One image.

    Attributes:
        id: With None, its position is its image_index.
        place: Its file and row, for messages.
        features: ``(token, feature)`` for regions, or ``(row, column, feature)`` for a grid.
        boxes: ``(token, 4)``: x1, y1, x2 and y2, relative to the image.
    """

    id: str | None
    place: str
    features: NDArray[np.floating]
    boxes: NDArray[np.floating] | None = None


class Source(ABC):
    """The features of many images.

    Attributes:
        path: The file or folder that the user named.
        facts: How the features were made, for the store's provenance.
        count: How many images there are, if that is known before they are read.
    """

    file_per_image = False

    def __init__(
        self, path: Path, facts: Mapping[str, object], files: Sequence[Path], count: int | None
    ) -> None:
        self.path = path
        self.facts = facts
        self.count = count
        self._stamps = [_stamp(file) for file in files]

    @abstractmethod
    def entries(self, start: int) -> Iterator[Entry]:
        """All but the first ``start``."""

    def estimate_tokens(self, first: int, regions: int | None) -> int:
        """The tokens in all, given the ``first`` image's and the most ``regions`` to keep."""
        return first * (self.count or 0)

    def digest(self, images: int | None) -> str:
        """Tells apart the files behind the first ``images``, or with None, behind them all."""
        partly = self.file_per_image and images is not None
        stamps = self._stamps[: images or 1] if partly else self._stamps
        return hashlib.sha256("\n".join(stamps).encode()).hexdigest()


class FolderSource(Source):
    """A file for each image, so one that has not been stored yet can be mended on the way."""

    file_per_image = True

    def __init__(
        self, path: Path, facts: Mapping[str, object], files: Sequence[Path], ids: Sequence[str]
    ) -> None:
        seen: dict[str, Path] = {}
        for file, name in zip(files, ids, strict=True):
            if (other := seen.setdefault(image_stem(name), file)) != file:
                raise NeurosymError(f"duplicate id {brief(name)}: {other} has it too", at=file)
        super().__init__(path, facts, files, len(files))
        self.files = files

    def add_companions(self, files: Sequence[Path]) -> None:
        """Count a second file for each image as part of the source."""
        pairs = zip(self._stamps, files, strict=True)
        self._stamps = [f"{stamp} {_stamp(file)}" for stamp, file in pairs]


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError as error:
        raise NeurosymError(f"cannot be read: {error.strerror}", at=file) from None
    return f"{file.name!a} {status.st_size} {status.st_mtime_ns}"
