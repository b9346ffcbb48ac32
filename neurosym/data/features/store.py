"""Read a feature store."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurosym.data.features.manifest import DATA, MANIFEST, IndexLine, read_index, read_manifest
from neurosym.data.joins import ImageKey, image_stem, trailing_number
from neurosym.support.errors import NeurosymError, RecordError, plural


class FeatureStore:
    """Images' features, memory-mapped on first use. It pickles as its path alone.

    Attributes:
        path: Its folder.
        provenance: How the features were made. Stores are compatible if theirs are equal.
    """

    def __init__(self, path: str | Path) -> None:
        self.path: Path = Path(path)
        if not (self.path / MANIFEST).is_file():
            cause = f"is not a feature store (it has no {MANIFEST}); make one: neurosym features"
            raise NeurosymError(cause, at=path)
        self._folder = self.path.resolve()  # the working directory may change before first use
        self._manifest = read_manifest(self.path)
        if not self._manifest.finished:
            raise NeurosymError(
                f"the store is unfinished, after {plural(len(self), 'image')}; "
                "to finish it, run the same neurosym features command again",
                at=path,
            )
        self.provenance: str = self._manifest.provenance

    def __len__(self) -> int:
        return self._manifest.images

    def __reduce__(self) -> tuple[type["FeatureStore"], tuple[Path]]:
        return type(self), (self._folder,)

    def __getitem__(self, image: str | int) -> Mapping[str, NDArray[np.generic]]:
        """What `read` gives for the image with this id, or else with this ``image_index``."""
        key = ImageKey(image, None) if isinstance(image, str) else ImageKey(None, image)
        return self.read(self.find(key))

    def find(self, key: ImageKey) -> int:
        """The row of an image."""
        if self._index[0].id is None:
            if key.number is not None and 0 <= key.number < len(self):
                return key.number
            known = f"it knows its images only by image_index, from 0 to {len(self) - 1}"
            raise RecordError(f"{self.path} has no features for {key}; {known}")
        if key.name:  # indices restart in every split, so they must not overrule a name
            row = self._by_name.get(image_stem(key.name))
            rows = [] if row is None else [row]
        else:
            rows = [] if key.number is None else self._by_number.get(key.number, [])
        if not rows:
            raise RecordError(f"{self.path} has no features for {key}")
        if len(rows) > 1:
            first, second = sorted(str(self._index[row].id) for row in rows)[:2]
            raise RecordError(f"in {self.path}, {key} could be {first} or {second}")
        return rows[0]

    def read(self, row: int) -> Mapping[str, NDArray[np.generic]]:
        """A copy of one image's float32 ``"features"``.

        A grid is ``(row, column, feature)``. Regions are ``(token, feature)``, with a boolean
        ``"mask"``, ``(token,)``; an image without regions gets one masked token of zeros.
        """
        if not 0 <= row < len(self):
            raise IndexError(f"{self.path} has no row {row}")
        tokens = np.array(self._data[self._starts[row] : self._starts[row + 1]], np.float32)
        if self._manifest.grid:
            return {"features": tokens.reshape(*self._manifest.grid, -1)}
        if not len(tokens):
            blank = np.zeros((1, self._manifest.features), np.float32)
            return {"features": blank, "mask": np.zeros(1, bool)}
        return {"features": tokens, "mask": np.ones(len(tokens), bool)}

    @cached_property
    def _data(self) -> NDArray[np.floating]:
        shape = self._manifest.tokens, self._manifest.features
        return np.memmap(self._folder / DATA, self._manifest.stored_type, "r", shape=shape)

    @cached_property
    def _index(self) -> list[IndexLine]:
        return read_index(self._folder, self._manifest)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(line.tokens for line in self._index)]

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {image_stem(line.id): row for row, line in enumerate(self._index) if line.id}

    @cached_property
    def _by_number(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for stem, row in self._by_name.items():
            if (number := trailing_number(stem)) is not None:
                rows.setdefault(number, []).append(row)
        return rows
