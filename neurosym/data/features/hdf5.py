"""HDF5 files: one array of all images, and GQA's chunks with their info JSON."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from neurosym.data.features.arrays import ArrayOptions, array_entry, unpadded, with_options
from neurosym.data.features.ids import checked_ids, read_ids, row_place
from neurosym.data.features.source import Entry, Source
from neurosym.data.features.tokens import as_floats, relative_boxes
from neurosym.data.formats.records import as_int, as_record, lookup
from neurosym.data.joins import trailing_number
from neurosym.support.errors import NeurosymError, RecordError, brief, located
from neurosym.support.extras import import_extra
from neurosym.support.json_stream import JsonError, JsonStream
from neurosym.support.reading import open_text

HDF5_SUFFIXES = {".h5", ".hdf5"}

_FEATURES = "features", "image_features"
_BOXES = "spatial_features", "boxes", "image_bb"  # the first starts with fractions of the image
_IDS = "ids", "image_ids", "image_id", "img_ids", "img_id"
_Datasets = Mapping[str, Any]  # h5py has no type annotations


class Hdf5Array(Source):
    """One array whose first axis is the images: clevr-iep's grids, or regions with their boxes."""

    def __init__(self, path: Path, options: ArrayOptions) -> None:
        with _opened(path) as datasets, located(path):
            # A chunk of GQA's grids looks the same, but its rows are not image indices.
            info = path.with_name(f"{path.stem.rpartition('_')[0]}_info.json")
            if "bboxes" in datasets or info.exists():
                raise NeurosymError("it is one of GQA's chunks; name their folder or info JSON")
            if "pos_boxes" in datasets:
                raise NeurosymError("its rows are not images, as it has pos_boxes; use the TSV")
            self._features = _features_key(datasets)
            self._boxes = next((each for each in _BOXES if each in datasets), None)
            count, *shape = datasets[self._features].shape
            own = next((datasets[each][()].tolist() for each in _IDS if each in datasets), None)
        self._ids = (
            read_ids(options.ids, count)
            if options.ids or own is None
            else checked_ids(own, count, path)
        )
        if options.channels and len(shape) != 3:
            raise NeurosymError("--channels applies only to grids", at=path)
        last = shape[-1] >= 4 * max(shape[:-1], default=0)
        self._given = options
        self._options = attrs.evolve(
            options, channels=options.channels or ("last" if last else "first")
        )
        kind = "clevr-iep-hdf5" if len(shape) == 3 else "hdf5"
        super().__init__(path, {"source": kind}, [path, *filter(None, [options.ids])], count)

    def entries(self, start: int) -> Iterator[Entry]:
        with _opened(self.path) as datasets:
            for row, name in enumerate(self._ids[start:], start):
                place, boxes = row_place(self.path, row, name), None
                if self._boxes:
                    with located(place):
                        boxes = _row(datasets, self._boxes, "image, region, corner", row)[:, :4]
                features = datasets[self._features][row]
                yield unpadded(array_entry(name, place, features, boxes, self._options))

    def digest(self, images: int | None) -> str:
        digest, given = super().digest(images), self._given
        return with_options(digest, given) if given.image_size or given.channels else digest


def _features_key(datasets: _Datasets) -> str:
    arrays = [name for name, each in datasets.items() if each.ndim > 1 and name not in _BOXES]
    real = [name for name in arrays if datasets[name].dtype.kind == "f"]
    found = [name for name in _FEATURES if name in arrays][:1] or real
    if len(found) != 1:
        raise RecordError(f"it has no dataset named features, only {brief(list(datasets))}")
    return found[0]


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
    with open_text(path) as text:
        if (stream := JsonStream(text)).peek() != "{":
            cause = "expected GQA's info JSON, an object with a key for each id"
            raise NeurosymError(cause, at=path)
        try:  # as pairs, since a dict would keep just the last of two equal ids
            pairs = [(key, stream.value()) for key in stream.keys()]  # noqa: SIM118
        except JsonError as error:
            raise NeurosymError(str(error), at=path) from None
        if stream.peek():
            raise NeurosymError("there is more after its JSON object", at=path)
    images = []
    for name, value in pairs:
        with located(f"{path}, id {brief(name)}"):
            record = as_record(value)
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
