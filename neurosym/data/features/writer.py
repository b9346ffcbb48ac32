"""Append to a store so that a kill at any moment leaves one that can go on.

The data and the index only grow. The manifest is replaced after they reach the disk, and
whatever lies past its counts is dropped when writing resumes.
"""

import os
import time
from contextlib import ExitStack
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.data.features.manifest import DATA, INDEX, MANIFEST, IndexLine, Manifest, read_index
from neurosym.data.features.source import Source
from neurosym.data.joins import image_stem
from neurosym.support.conversion import plain
from neurosym.support.errors import RecordError
from neurosym.support.writing import write_errors, write_json

SECONDS_BETWEEN_SAVES = 5.0


class StoreWriter(ExitStack):
    """Goes on from ``manifest``. Use it in a ``with`` block, inside `claimed`."""

    def __init__(self, folder: Path, manifest: Manifest, source: Source) -> None:
        super().__init__()
        self.manifest = manifest
        self._folder = folder
        self._source = source
        index = read_index(folder, manifest)
        self._ids = {image_stem(line.id): line.id for line in index if line.id}
        self._write(manifest)  # first, since it is what marks the folder as a store
        with write_errors(folder):
            self._files = {
                name: self.enter_context((folder / name).open("ab")) for name in (DATA, INDEX)
            }
            for name, size in manifest.file_sizes.items():
                self._files[name].truncate(size)

    def append(self, name: str | None, tokens: NDArray[np.floating]) -> None:
        if name is not None:
            if not (stem := image_stem(name)):
                raise RecordError("its id is missing")
            if stem in self._ids:
                raise RecordError(f"duplicate id: an earlier image is {self._ids[stem]!r}")
            self._ids[stem] = name
        line = IndexLine(name, len(tokens)).encode()
        with write_errors(self._folder):
            self._files[DATA].write(tokens.tobytes())
            self._files[INDEX].write(line)
        self.manifest = attrs.evolve(
            self.manifest,
            images=self.manifest.images + 1,
            tokens=self.manifest.tokens + len(tokens),
            index_bytes=self.manifest.index_bytes + len(line),
        )
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self, *, finished: bool = False) -> None:
        with write_errors(self._folder):
            for file in self._files.values():
                file.flush()
                os.fsync(file.fileno())
        digest = self._source.digest(None if finished else self.manifest.images)
        self.manifest = attrs.evolve(self.manifest, finished=finished, source=digest)
        self._write(self.manifest)

    def discard(self) -> None:
        self.close()
        self._write(attrs.evolve(self.manifest, images=0, tokens=0, index_bytes=0))
        for name in (DATA, INDEX, MANIFEST):
            (self._folder / name).unlink()

    def _write(self, manifest: Manifest) -> None:
        write_json(self._folder / MANIFEST, plain(manifest))
        self._saved_at = time.monotonic()
