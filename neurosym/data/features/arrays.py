"""NumPy files: a folder with one for each image, or one large array."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import attrs
import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from neurosym.data.features.ids import read_ids, row_place
from neurosym.data.features.npy_files import map_array, read_archive
from neurosym.data.features.source import Entry, FolderSource, Source
from neurosym.data.features.tokens import as_floats, relative_boxes
from neurosym.data.formats.records import as_int
from neurosym.support.errors import NeurosymError, RecordError, brief, located

_KEYS = {
    "features": ("features", "feat", "x", "arr_0"),
    "boxes": ("boxes", "bboxes", "bbox"),
    "width": ("width", "image_width", "image_w", "img_w"),
    "height": ("height", "image_height", "image_h", "img_h"),
}
_SLACK = 0.1  # detectors' boxes stray a little past the edge


@attrs.frozen(kw_only=True)
class ArrayOptions:
    """What a bare array does not say about itself.

    Attributes:
        ids: For one large array, a file that names its rows: lines of text, a JSON list or a
            .npy. Without it, a row's number is its image_index.
        boxes: The regions' x1, y1, x2 and y2: a .npy beside one large array, or a folder of
            files with the same names beside a folder.
        image_size: The width and height of every image, for boxes in pixels.
        channels: Where a grid has its feature axis, if its shape leaves a doubt.
    """

    ids: Path | None = None
    boxes: Path | None = None
    image_size: tuple[int, int] | None = None
    channels: Literal["first", "last"] | None = None


class ArrayFile(Source):
    """A ``.npy`` whose first axis is the images."""

    def __init__(self, path: Path, options: ArrayOptions) -> None:
        self._options = options
        self._features = map_array(path)
        if not 2 <= self._features.ndim <= 4:
            cause = f"expected 2 to 4 axes, images first, found the shape {self._features.shape}"
            raise NeurosymError(cause, at=path)
        count = len(self._features)
        self._ids = read_ids(options.ids, count)
        self._boxes = None if options.boxes is None else map_array(options.boxes)
        if self._boxes is not None and self._boxes.shape[:1] != (count,):
            cause = f"expected the boxes of {count} images, found the shape {self._boxes.shape}"
            raise NeurosymError(cause, at=options.boxes)
        files = [file for file in (path, options.ids, options.boxes) if file]
        super().__init__(path, {"source": "numpy"}, files, count)

    def entries(self, start: int) -> Iterator[Entry]:
        for row, name in enumerate(self._ids[start:], start):
            boxes = None if self._boxes is None else np.asarray(self._boxes[row])
            place = row_place(self.path, row, name)
            yield unpadded(array_entry(name, place, self._features[row], boxes, self._options))

    def estimate_tokens(self, first: int, regions: int | None) -> int:
        if self._features.ndim == 3:  # the first image may be mostly padding
            first = len(self._features[0][:regions])
        return super().estimate_tokens(first, regions)

    def digest(self, images: int | None) -> str:
        return with_options(super().digest(images), self._options)


class ArrayFolder(FolderSource):
    """``ID.npy``, or ``ID.npz``, which may also hold the boxes and the image's size."""

    def __init__(self, path: Path, files: Sequence[Path], options: ArrayOptions) -> None:
        self._options = options
        if options.boxes is not None:
            if not options.boxes.is_dir():
                raise NeurosymError("expected a folder with a .npy for each id", at=options.boxes)
            inside = options.boxes.resolve()
            files = [file for file in files if file.parent.resolve() != inside]
        super().__init__(path, {"source": "numpy"}, files, [file.stem for file in files])
        if options.boxes is not None:
            self.add_companions([options.boxes / f"{file.stem}.npy" for file in files])

    def entries(self, start: int) -> Iterator[Entry]:
        return map(self._read, self.files[start:])

    def estimate_tokens(self, first: int, regions: int | None) -> int:
        """Scaled up from files spread over the folder, since region counts vary."""
        sample = self.files[:: len(self.files) // 50 + 1]
        tokens = 0
        for file in sample:
            try:
                tokens += int(np.prod(self._read(file).features[:regions].shape[:-1]))
            except RecordError:  # it is reported in its turn
                tokens += first
        return tokens * len(self.files) // len(sample)

    def digest(self, images: int | None) -> str:
        return with_options(super().digest(images), self._options)

    def _read(self, file: Path) -> Entry:
        options = self._options
        parts = _parts(file) if file.suffix.lower() == ".npz" else {"features": map_array(file)}
        if options.boxes is not None:
            parts["boxes"] = map_array(options.boxes / f"{file.stem}.npy")
        if "width" in parts and "height" in parts:
            with located(file):
                size = _whole(parts, "width"), _whole(parts, "height")
            options = attrs.evolve(options, image_size=size)
        return array_entry(file.stem, str(file), parts["features"], parts.get("boxes"), options)


def with_options(digest: str, options: ArrayOptions) -> str:
    """The same files, read in another way, are another source."""
    return "/".join(map(str, [digest, *(options.image_size or ()), options.channels or "auto"]))


def _parts(file: Path) -> dict[str, NDArray[np.generic]]:
    archive = read_archive(file, [key for keys in _KEYS.values() for key in keys])
    parts = {
        part: array
        for part, keys in _KEYS.items()
        for key in reversed(keys)
        if (array := archive.get(key)) is not None
    }
    if "features" not in parts:
        raise RecordError(f"it has no array named features, only {brief(list(archive))}", at=file)
    return parts


def _whole(parts: Mapping[str, NDArray[np.generic]], name: str) -> int:
    return as_int(np.squeeze(parts[name]).tolist(), name)


def array_entry(
    name: str | None,
    place: str,
    array: NDArray[np.generic],
    boxes: NDArray[np.generic] | None,
    options: ArrayOptions,
) -> Entry:
    with located(place):
        features = as_floats(array, "features")
        if features.ndim == 4 and len(features) == 1:  # a batch of one
            features = features[0]
        if not 1 <= features.ndim <= 3:
            raise RecordError(f"expected one image's features, found the shape {array.shape}")
        if features.ndim == 3 and (options.channels or _channels(features.shape)) == "first":
            features = rearrange(features, "feature row column -> row column feature")
        features = np.atleast_2d(features)
        if boxes is None:
            return Entry(name, place, features)
        if features.ndim != 2 or boxes.shape != (len(features), 4):
            found = f"found the shapes {array.shape} and {boxes.shape}"
            raise RecordError(f"expected features (region, feature) and boxes (region, 4), {found}")
        return Entry(name, place, features, _relative(as_floats(boxes, "boxes"), options))


def _channels(shape: tuple[int, ...]) -> str:
    """The feature axis is the end that is far longer than the rest, or lies outside a square."""
    first, middle, last = shape
    if first >= 4 * max(middle, last) or first != middle == last:
        return "first"
    if last >= 4 * max(first, middle) or first == middle != last:
        return "last"
    raise RecordError(f"the feature axis of {shape} is unclear; give --channels first or last")


def _relative(boxes: NDArray[np.floating], options: ArrayOptions) -> NDArray[np.floating]:
    if (boxes[:, 2:] < boxes[:, :2]).any():
        raise RecordError("a box ends before it starts; expected x1, y1, x2, y2")
    if options.image_size is not None:
        return relative_boxes(boxes, *options.image_size)
    if (boxes > 1 + _SLACK).any():
        raise RecordError(
            "its boxes are in pixels, but the image's size is unknown; "
            "give --image-size WIDTH HEIGHT, or width and height in each .npz"
        )
    return boxes


def unpadded(entry: Entry) -> Entry:
    """One array for all images can only vary their region counts by ending in rows of zeros."""
    if entry.features.ndim != 2 or len(entry.features) == 1:
        return entry
    used = entry.features.any(1)
    if entry.boxes is not None:
        used |= entry.boxes.any(1)
    count = np.flatnonzero(used).max(initial=-1) + 1
    boxes = None if entry.boxes is None else entry.boxes[:count]
    return entry._replace(features=entry.features[:count], boxes=boxes)
