"""HDF5 files: clevr-iep's one array, and GQA's chunks with their info JSON."""

import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from neurosym.data.features.ids import read_ids, row_place
from neurosym.data.features.source import Entry, Source
from neurosym.data.features.tokens import as_floats, relative_boxes
from neurosym.data.formats.records import as_int, as_record, lookup
from neurosym.data.joins import trailing_number
from neurosym.support.errors import NeurosymError, RecordError, brief, located
from neurosym.support.extras import import_extra
from neurosym.support.reading import read_text

HDF5_SUFFIXES = {".h5", ".hdf5"}

_Datasets = Mapping[str, Any]  # h5py has no type annotations


class ClevrIep(Source):
    """``features``, ``(image, feature, row, column)``, by image_index."""

    def __init__(self, path: Path, ids: Path | None) -> None:
        with _opened(path) as datasets, located(path):
            # A chunk of GQA's grids looks the same, but its rows are not image indices.
            info = path.with_name(f"{path.stem.rpartition('_')[0]}_info.json")
            if "bboxes" in datasets or info.exists():
                raise NeurosymError("it is one of GQA's chunks; name their folder or info JSON")
            count = len(_dataset(datasets, "features", "image, feature, row, column"))
        self._ids = read_ids(ids, count)
        super().__init__(path, {"source": "clevr-iep-hdf5"}, [path, ids] if ids else [path], count)

    def entries(self, start: int) -> Iterator[Entry]:
        with _opened(self.path) as datasets:
            for row, name in enumerate(self._ids[start:], start):
                place = row_place(self.path, row, name)
                with located(place):
                    grid = _grid(datasets, row)
                yield Entry(name, place, grid)


class _Listed(NamedTuple):
    """An image in the info JSON. One of GQA's spatial grids has no ``regions``."""

    file: int
    row: int
    id: str
    regions: int | None = None
    width: int = 0
    height: int = 0


class GqaChunks(Source):
    """``NAME_0.h5``, ``NAME_1.h5`` and so on, and ``NAME_info.json``, which says what is where."""

    def __init__(self, info: Path) -> None:
        listed = _read_info(info)
        self._images = sorted(listed, key=lambda image: image[:3])  # to read each chunk in order
        numbers = sorted({image.file for image in listed})
        self._chunks = {number: _chunk(info, number) for number in numbers}
        super().__init__(info, {"source": "gqa-hdf5"}, [info, *self._chunks.values()], len(listed))

    def entries(self, start: int) -> Iterator[Entry]:
        for number, images in itertools.groupby(self._images[start:], lambda image: image.file):
            with _opened(self._chunks[number]) as datasets:
                for image in images:
                    yield _entry(datasets, image, self._chunks[number])

    def estimate_tokens(self, first: int, regions: int | None) -> int:
        counts = (first if image.regions is None else image.regions for image in self._images)
        return sum(min(count, regions or count) for count in counts)


def _entry(datasets: _Datasets, image: _Listed, chunk: Path) -> Entry:
    place = row_place(chunk, image.row, image.id)
    with located(place):
        if image.regions is None:
            if "bboxes" in datasets:
                raise RecordError("the info JSON gives no objectsNum for it")
            return Entry(image.id, place, _grid(datasets, image.row))
        features = _row(datasets, "features", "image, region, feature", image.row)
        boxes = _row(datasets, "bboxes", "image, region, corner", image.row)
        if not 0 <= image.regions <= len(features) or boxes.shape != (len(features), 4):
            shapes = f"features is {features.shape} and bboxes is {boxes.shape}"
            raise RecordError(f"objectsNum is {image.regions}, but {shapes}")
        boxes = relative_boxes(boxes[: image.regions], image.width, image.height)
        return Entry(image.id, place, features[: image.regions], boxes)


def _read_info(path: Path) -> list[_Listed]:
    try:
        # As pairs, since a dict would keep just the last of two equal ids.
        pairs = json.loads(read_text(path), object_pairs_hook=tuple)
    except (json.JSONDecodeError, RecursionError) as error:
        raise NeurosymError(f"not valid JSON: {error}", at=path) from None
    if not isinstance(pairs, tuple):
        raise NeurosymError("expected GQA's info JSON, an object with a key for each id", at=path)
    images = []
    for name, value in pairs:
        with located(f"{path}, id {brief(name)}"):
            record = as_record(dict(value) if isinstance(value, tuple) else value)
            boxed = lookup(record, "objectsNum", "objectsnum") is not None
            keys = ["file", "idx", *["objectsNum", "width", "height"] * boxed]
            file, row, *sizes = (as_int(lookup(record, key, key.lower()), key) for key in keys)
            images.append(_Listed(file, row, name.strip(), *sizes))
    return images


def _chunk(info: Path, number: int) -> Path:
    prefix = info.name.partition("info")[0]
    found = [
        path
        for path in info.parent.iterdir()
        if path.suffix.lower() in HDF5_SUFFIXES
        and path.name.startswith(prefix)
        and trailing_number(path.stem) == number
    ]
    if len(found) != 1:
        cause = f"expected one chunk such as {prefix}{number}.h5 beside it, found {len(found)}"
        raise NeurosymError(cause, at=info)
    return found[0]


@contextmanager
def _opened(path: Path) -> Iterator[_Datasets]:
    h5py = import_extra("h5py", "hdf5")
    try:
        with h5py.File(path, "r") as file:
            yield {name: each for name, each in file.items() if isinstance(each, h5py.Dataset)}
    except OSError as error:
        raise NeurosymError(f"cut short, or not readable as HDF5 ({error})", at=path) from None


def _dataset(datasets: _Datasets, name: str, axes: str) -> NDArray[np.generic]:
    if name not in datasets:
        raise RecordError(f"it has no dataset named {name}, only {brief(list(datasets))}")
    dataset: NDArray[np.generic] = datasets[name]  # sliced like one, but read on demand
    if dataset.ndim != len(axes.split(",")):
        raise RecordError(f"expected {name} of shape ({axes}), found {dataset.shape}")
    return dataset


def _row(datasets: _Datasets, name: str, axes: str, row: int) -> NDArray[np.floating]:
    dataset = _dataset(datasets, name, axes)
    if not 0 <= row < len(dataset):
        raise RecordError(f"there is no such row: {name} has {len(dataset):,}")
    return as_floats(dataset[row], name)


def _grid(datasets: _Datasets, row: int) -> NDArray[np.floating]:
    grid = _row(datasets, "features", "image, feature, row, column", row)
    return rearrange(grid, "feature row column -> row column feature")
