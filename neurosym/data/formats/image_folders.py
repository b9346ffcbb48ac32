"""A folder of images as a dataset: ``sample_LABEL_NUMBER.png``, or a folder for each class."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Sources
from neurosym.data.images import list_images
from neurosym.data.transforms.noise import Pixels
from neurosym.language.language import Language
from neurosym.support.errors import NeurosymError

_SAMPLE = re.compile(r"sample_(\d+)_\d+", re.IGNORECASE)
_CLASS = re.compile(r"(?:class|label|category)?[ _-]?(\d+)")


class FolderDomain(Domain):
    """Data for routines, where a folder of images is a whole dataset."""

    language = "routine"
    needs_scenes = False

    def read(self, sources: Sources, language: Language) -> Iterator[Example]:
        """An example's id is its file's path within the folder."""
        if sources.images is None:
            raise NeurosymError("this model reads a folder of images; give it with --images")
        if unused := sources.questions or sources.scenes:
            raise NeurosymError("this model reads a folder of images, and nothing else", at=unused)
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

    def locate(self, folder: Path, split: str) -> Sources:
        if not (folder / split).is_dir():
            cause = f"it has no folder {split}/; for one folder, use --images"
            raise NeurosymError(cause, at=folder)
        return Sources(images=folder / split)


def write_folder(folder: Path, samples: Iterable[tuple[str | None, Pixels]]) -> None:
    """Save (label, foreground) pairs as black on white."""
    for number, (label, foreground) in enumerate(samples):
        grey = np.round(255 * (1 - foreground)).astype(np.uint8)
        Image.fromarray(grey).save(folder / f"sample_{label}_{number:04d}.png")


def _label(name: Path) -> str | None:
    if sample := _SAMPLE.fullmatch(name.stem):
        return str(int(sample[1]))
    folder = name.parent.name.strip().casefold()
    return str(int(numbered[1])) if (numbered := _CLASS.fullmatch(folder)) else folder or None
