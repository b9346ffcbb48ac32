"""SVRT as a `Domain`."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from neurosym.data.domain import Split
from neurosym.data.examples import Arrays, Example
from neurosym.data.formats.drawings import load_drawing, resized
from neurosym.data.formats.image_folders import FolderDomain, write_folder
from neurosym.data.transforms.noise import Noise, Pixels, own_rng
from neurosym.domains.svrt.augment import Augmentation, Points, augment
from neurosym.domains.svrt.canvas import SIDE
from neurosym.domains.svrt.generator import LARGEST_SCALE, SMALLEST_SCALE, TASKS, draw
from neurosym.language.language import Language
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError, RecordError

_ABOUT_THE_VERTICAL_AXIS = {16, 18}
_FAINT = 0.4  # of the strongest pixel; resizing fades a line's diagonal steps


class Drawing(NamedTuple):
    """A picture's foreground, and the shape that each point of it belongs to."""

    points: Points
    shapes: NDArray[np.intp]


class Svrt(FolderDomain):
    """Generates the tasks of Fleuret et al. (2011), and reads folders of their images.

    Args:
        task: 1 to 23, or 25. Several, such as ``1,10``, are mixed evenly.
        samples: How many images to train on.
        augment: ``none``, ``flips`` or ``affine``, in training.
        view: ``stimuli`` gives the image; ``objects`` gives each shape on a layer of its own.
            Two more give the image, and also ``"shapes"``, which numbers each pixel's shape from
            1: ``components`` by which pixels are connected, and ``outlines`` as they were drawn.
        gaussian: The variance of added noise.
        salt_and_pepper: The fraction of pixels that are set to black or white.
        scale: Multiplies the sizes of generated shapes, in the same frame.
        zoom: Resizes whole images, so that 1.5 gives 192 x 192.
    """

    answers = "0", "1"

    def __init__(
        self,
        *,
        task: str = "1",
        samples: int = 1000,
        augment: Augmentation = "affine",
        view: Literal["stimuli", "objects", "components", "outlines"] = "stimuli",
        gaussian: float = 0.0,
        salt_and_pepper: float = 0.0,
        scale: float = 1.0,
        zoom: float = 1.0,
    ) -> None:
        require_positive(samples=samples)
        require_within("scale", scale, SMALLEST_SCALE, LARGEST_SCALE)
        require_within("zoom", zoom, 0.25, 8)
        self._tasks = tuple(map(_task, task.split(",")))
        self._samples, self._augment, self._view = samples, augment, view
        self._scale, self._size = scale, round(zoom * SIDE)
        self._noise = Noise(gaussian=gaussian, salt_and_pepper=salt_and_pepper)

    def routine_parameters(self) -> Mapping[str, int]:
        return {"objects": self._most_shapes} if self._view == "objects" else {}

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        points, shapes = self._drawing(example)
        if rng is not None:
            upright = not _ABOUT_THE_VERTICAL_AXIS.isdisjoint(self._tasks)
            points = augment(points, self._augment, rng, upright=upright)
        apart = self._view == "objects"
        layers = _render(Drawing(points, shapes), self._most_shapes if apart else 1)
        if self._size != SIDE:
            layers = np.stack([resized(each, self._size, self._size) for each in layers])
        layers = self._noise(layers, rng or own_rng(example))
        if self._view == "components":
            return {"stimuli": layers, "shapes": _components(layers[0])}
        if self._view == "outlines":
            numbers = np.zeros((SIDE, SIDE), np.int32)
            numbers[tuple(points.astype(np.intp))] = shapes + 1
            return {"stimuli": layers, "shapes": numbers}
        return {self._view: layers}

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        return _examples(self._tasks, split, seed, count or self._samples, self._scale)

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        examples = self.generate(language, "test", seed, count)
        name = "objects" if self._view == "objects" else "stimuli"
        images = (np.max(self.inputs(each, None)[name], axis=0) for each in examples)
        write_folder(folder, zip((each.answer for each in examples), images, strict=True))

    @functools.cached_property
    def _most_shapes(self) -> int:
        rng = np.random.default_rng(0)
        return max(len(draw(task, 0, rng)) for task in self._tasks)

    def _drawing(self, example: Example) -> Drawing:
        if isinstance(example.scene, Drawing):
            return example.scene
        if example.image is None or self._view in ("objects", "outlines"):
            raise RecordError("this model needs each shape apart, which only generated data has")
        pixels = resized(load_drawing(example.image), SIDE, SIDE)
        # Resizing and compression fade the lines, so they are found relative to the strongest.
        points = np.array((pixels > (pixels.max() + pixels.min()) / 2).nonzero(), np.float32)
        if not points.size:
            raise RecordError(f"{example.image} is blank")
        return Drawing(points, np.zeros(points.shape[1], np.intp))


@functools.lru_cache(maxsize=16)  # the cells of a table train many models on the same images
def _examples(
    tasks: tuple[int, ...], split: Split, seed: int, count: int, scale: float
) -> Sequence[Example]:
    rng = np.random.default_rng([seed, get_args(Split).index(split), *tasks])
    examples = []
    for index in range(count):
        label, task = index % 2, tasks[index // 2 % len(tasks)]
        masks = draw(task, label, rng, scale=scale)
        shapes, *points = np.unravel_index(np.flatnonzero(masks), masks.shape)
        drawing = Drawing(np.array(points, np.float32), shapes)
        examples.append(
            Example(id=str(index), answer=str(label), category=f"label {label}", scene=drawing)
        )
    return tuple(examples)


def _render(drawing: Drawing, layers: int) -> Pixels:
    pixels = np.zeros((layers, SIDE, SIDE), np.float32)
    rows, columns = drawing.points.astype(np.intp)
    pixels[drawing.shapes if layers > 1 else 0, rows, columns] = 1
    return pixels


def _components(pixels: Pixels) -> NDArray[np.int32]:
    from scipy import ndimage  # slow to import, and only this view needs it

    numbers: NDArray[np.int32] = ndimage.label(pixels > _FAINT * pixels.max(), np.ones((3, 3)))[0]
    return numbers


def _task(name: str) -> int:
    if not name.strip().isdecimal() or int(name) not in TASKS:
        raise NeurosymError(f"SVRT has no task {name!r}; its tasks are 1 to 23 and 25")
    return int(name)
