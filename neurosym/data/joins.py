"""Find the scene and the image that a question asks about: by name or index, never by position."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from neurosym.data.formats.embedded_images import IMAGES, embedded_image
from neurosym.data.formats.json_files import RecordKind
from neurosym.data.formats.record_files import read_records
from neurosym.data.formats.records import Record, as_int, as_record, lookup
from neurosym.data.images import Embedded, list_images
from neurosym.support.errors import RecordError, brief, located

_NAMES = "image_filename", "file_name", "image", "imageid", "image_id"


class ImageKey(NamedTuple):
    """How a record names its image."""

    name: str | None
    number: int | None

    @classmethod
    def of(cls, record: Record) -> "ImageKey":
        name = lookup(record, *_NAMES)
        number = lookup(record, "image_index")
        if isinstance(name, bytes) and name is not record.get("image"):
            name = name.decode(errors="replace")
        if isinstance(name, dict | bytes):  # the image itself, as Hugging Face stores it
            path = name.get("path") if isinstance(name, dict) else None
            name = path or lookup(record, "imageId", "imageid", "image_id")
            if name is None and number is None and (image := embedded_image(record)):
                name = str(image)
        key = cls(
            None if name is None else str(name).strip() or None,
            None if number is None else as_int(number, "image_index"),
        )
        if key == (None, None):
            raise RecordError("it has neither image_filename nor image_index")
        return key

    def __str__(self) -> str:
        return self.name or f"image_index {self.number}"


def scene_records(path: Path) -> Iterator[object]:
    marks = "objects", "image_index", "image_filename", "file_name"
    return read_records(path, RecordKind("scenes", marks, id_keys=(*_NAMES, "imageId")))


class SceneIndex:
    """The scenes of a file. A broken one fails only the questions that ask about it."""

    def __init__(self, path: Path, read_scene: Callable[[Record], object]) -> None:
        self._path = path
        self._by_name: dict[str, list[object]] = {}
        self._by_number: dict[int, list[object]] = {}
        self._nameless: dict[int, list[object]] = {}
        self._lost = ""
        for position, value in enumerate(scene_records(path)):
            try:
                record = as_record(value)
                key = ImageKey.of(record)
            except RecordError as error:
                self._lost = self._lost or f" (its scene {position} is unusable: {error})"
                continue
            try:
                self._add(key, read_scene(record))
            except RecordError as error:
                self._add(key, _Broken(f"its scene in {path}, scene {position} ({key}): {error}"))

    def find(self, key: ImageKey) -> object:
        found = self._by_name.get(image_stem(key.name), []) if key.name else []
        if not found and key.number is not None:
            # Indices restart in every split, so they must not overrule two names that differ.
            found = (self._nameless if key.name else self._by_number).get(key.number, [])
        if not found:
            raise RecordError(f"{self._path} has no scene for {key}{self._lost}")
        if len(found) > 1:
            raise RecordError(f"{self._path} has several different scenes for {key}")
        if isinstance(found[0], _Broken):
            raise RecordError(found[0].cause)
        return found[0]

    def _add(self, key: ImageKey, scene: object) -> None:
        shelves = [self._by_name.setdefault(image_stem(key.name), [])] if key.name else []
        if key.number is not None:
            shelves.append(self._by_number.setdefault(key.number, []))
            if not key.name:
                shelves.append(self._nameless.setdefault(key.number, []))
        for shelf in shelves:
            if len(shelf) < 2 and scene not in shelf:  # two are enough to refuse it
                shelf.append(scene)


class ImageIndex:
    """The images in a folder and below it. One that was converted to another format is found."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_name: dict[str, list[Path]] = {}
        self._by_number: dict[int, list[Path]] = {}
        for path in list_images(folder):
            self._by_name.setdefault(image_stem(path.name), []).append(path)
            if (number := trailing_number(path.stem)) is not None:
                self._by_number.setdefault(number, []).append(path)

    def find(self, key: ImageKey) -> Path:
        if key.name:
            found = self._by_name.get(image_stem(key.name), [])
            tail = PureWindowsPath(key.name).parts
            found = [path for path in found if path.parts[-len(tail) :] == tail] or found
        else:
            found = self._by_number.get(key.number or 0, [])
        if not found:
            raise RecordError(f"{self._folder} has no image for {key}")
        if len(found) > 1:
            raise RecordError(f"{key} could be {found[0]} or {found[1]}")
        return found[0]


class ImageTable:
    """The images in a file of records, each under its ``id`` or its name. It holds their bytes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._images: dict[str, Embedded | None] = {}
        for position, value in enumerate(read_records(path, IMAGES)):
            with located(f"{path}, record {position}"):
                record = as_record(value)
                names = {lookup(record, "imageId", "image_id", "id"), ImageKey.of(record).name}
                image = embedded_image(record)
                for name in {image_stem(str(each)) for each in names if each is not None}:
                    if self._images.setdefault(name, image) != image:
                        raise RecordError(f"an earlier record has another image for {brief(name)}")

    def find(self, key: ImageKey) -> Embedded:
        if not (image := self._images.get(image_stem(str(key)))):
            raise RecordError(f"{self._path} has no image for {key}")
        return image


class _Broken(NamedTuple):
    cause: str


def trailing_number(stem: str) -> int | None:
    """The image_index that a name such as ``CLEVR_val_000017`` ends in."""
    return int(digits[0]) if (digits := re.search(r"\d+$", stem)) else None


def image_stem(name: str) -> str:
    """What is left of an image's name without its folder, suffix and letter case."""
    file = name.replace("\\", "/").rpartition("/")[2].casefold()
    return re.sub(r"\.[a-z]{3,4}$", "", file)
