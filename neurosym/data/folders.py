"""A folder of images as a dataset: ``sample_LABEL_NUMBER.png``, or a folder for each class."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from neurosym.data.examples import Example, Sources
from neurosym.data.images import list_images, load_image
from neurosym.data.noise import Pixels
from neurosym.support.errors import NeurosymError

_SAMPLE = re.compile(r"sample_(\d+)_\d+", re.IGNORECASE)
_CLASS = re.compile(r"(?:class|label|category)?[ _-]?(\d+)")


def read_folder(sources: Sources) -> Iterator[Example]:
    """An example's id is its file's path within the folder."""
    if sources.images is None:
        raise NeurosymError("this model reads a folder of images; give it with --images")
    for path in list_images(sources.images):
        name = path.relative_to(sources.images)
        label = _label(name)
        yield Example(
            id=name.as_posix(),
            place=str(sources.images),
            answer=label,
            category=f"label {label}" if label else "",
            subject=name.as_posix(),
            image=path,
        )


def locate_folder(folder: Path, split: str) -> Sources:
    if not (folder / split).is_dir():
        raise NeurosymError(f"it has no folder {split}/; for one folder, use --images", at=folder)
    return Sources(images=folder / split)


def write_folder(folder: Path, samples: Iterable[tuple[str | None, Pixels]]) -> None:
    """Save (label, ink) pairs as black on white."""
    for number, (label, ink) in enumerate(samples):
        grey = np.round(255 * (1 - ink)).astype(np.uint8)
        Image.fromarray(grey).save(folder / f"sample_{label}_{number:04d}.png")


def load_ink(path: Path, size: tuple[int, int]) -> Pixels:
    """``(row, column)`` from 0 to 1. The ground is whichever of dark and light there is more of."""
    light = load_image(path, size, "L").astype(np.float32) / np.float32(255)
    return 1 - light if light.mean() > 0.5 else light


def _label(name: Path) -> str | None:
    if sample := _SAMPLE.fullmatch(name.stem):
        return str(int(sample[1]))
    folder = name.parent.name.strip().casefold()
    return str(int(numbered[1])) if (numbered := _CLASS.fullmatch(folder)) else folder or None
