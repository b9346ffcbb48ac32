"""ART as a `Domain`."""

import functools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from einops import rearrange

from neurosym.data.domain import Split
from neurosym.data.examples import Arrays, Example
from neurosym.data.formats.drawings import load_drawing, resized
from neurosym.data.formats.image_folders import FolderDomain, write_folder
from neurosym.data.transforms.noise import Noise, Pixels, own_rng
from neurosym.domains.art.augment import redraw
from neurosym.domains.art.glyphs import SIZE, font_glyphs, read_glyphs
from neurosym.domains.art.problems import Problem, problems
from neurosym.domains.art.stimuli import sequence, tile
from neurosym.language.language import Language
from neurosym.support.bounds import require_within
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError, suggestion


class _Layout(NamedTuple):
    candidates: int
    objects: int
    rows: int
    columns: int


_LAYOUTS = {
    "sd": _Layout(candidates=1, objects=2, rows=2, columns=1),
    "rmts": _Layout(candidates=2, objects=6, rows=2, columns=2),
    "dist3": _Layout(candidates=4, objects=9, rows=3, columns=2),
    "id": _Layout(candidates=4, objects=9, rows=3, columns=2),
}


class Art(FolderDomain):
    """Generates the tasks of Webb et al. (2021). In a file, the candidates lie side by side.

    Args:
        task: ``sd``, ``rmts``, ``dist3`` or ``id``.
        holdout: How many glyphs only testing sees.
        glyphs: A folder of glyph images. By default, 100 from the DejaVu font.
        shift: The most pixels by which a glyph moves in its tile.
        augment: With ``affine``, training rotates, flips and stretches the glyphs.
        splice: How often that augmentation also gives a problem's glyphs one half in common.
        view: ``stimuli`` gives a tiled image for each candidate; ``objects`` the glyphs one by one.
        gaussian: The variance of added noise.
        salt_and_pepper: The fraction of pixels that are set to black or white.
    """

    def __init__(
        self,
        *,
        task: str = "sd",
        holdout: int = 95,
        glyphs: Path | None = None,
        shift: int = 5,
        augment: Literal["none", "affine"] = "none",
        splice: float = 0.25,
        view: Literal["stimuli", "objects"] = "stimuli",
        gaussian: float = 0.0,
        salt_and_pepper: float = 0.0,
    ) -> None:
        self._task = fold(task)
        if self._task not in _LAYOUTS:
            raise NeurosymError(f"ART has no task {task!r}{suggestion(task, _LAYOUTS)}")
        require_within("holdout", holdout, 0)
        require_within("splice", splice, 0)
        self._layout = _LAYOUTS[self._task]
        self.answers = tuple(map(str, range(max(2, self._layout.candidates))))
        self._holdout, self._folder, self._shift = holdout, glyphs, shift
        self._augment, self._splice, self._view = augment, splice, view
        self._noise = Noise(gaussian=gaussian, salt_and_pepper=salt_and_pepper)

    def routine_parameters(self) -> Mapping[str, int]:
        if self._view == "objects":
            return {"objects": self._layout.objects}
        return {"candidates": self._layout.candidates} if self._layout.candidates > 1 else {}

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        training, rng = rng is not None, rng or own_rng(example)
        if not isinstance(example.scene, Problem):
            return {"stimuli": self._noise(self._load(example), rng)}
        problem, glyphs = example.scene, self._glyphs
        if training and self._augment == "affine":
            problem, glyphs = redraw(problem, glyphs, rng, splice=self._splice)
        draw = tile if self._view == "stimuli" else sequence
        return {self._view: self._noise(draw(problem, glyphs, rng, shift=self._shift), rng)}

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        """At most ``count`` problems: a split has no more than the paper gives it."""
        posed = problems(
            self._task, holdout=self._holdout, split=split, seed=seed, glyph_count=len(self._glyphs)
        )
        return [
            Example(
                id=str(index), answer=str(each.label), category=f"label {each.label}", scene=each
            )
            for index, each in enumerate(posed[:count])
        ]

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        examples = self.generate(language, "test", seed, count)
        if len(examples) < count:
            raise NeurosymError(f"this task has only {len(examples):,} test problems")
        images = (np.hstack(list(self.inputs(each, None)[self._view])) for each in examples)
        write_folder(folder, zip((each.answer for each in examples), images, strict=True))

    @functools.cached_property
    def _glyphs(self) -> Pixels:
        """Read on first use, so that a trained model opens without its glyph folder."""
        return font_glyphs() if self._folder is None else read_glyphs(self._folder)

    def _load(self, example: Example) -> Pixels:
        if example.image is None or self._view == "objects":
            raise RecordError("this model needs each glyph apart, which only generated data has")
        candidates, _, rows, columns = self._layout
        pixels, width, height = (
            load_drawing(example.image),
            candidates * columns * SIZE,
            rows * SIZE,
        )
        if not math.isclose(pixels.shape[1] / pixels.shape[0], width / height, rel_tol=0.05):
            raise RecordError(
                f"{example.image} is {pixels.shape[1]} x {pixels.shape[0]}, but a problem of "
                f"{self._task} has the proportions of {width} x {height}"
            )
        pixels = resized(pixels, width, height)
        return rearrange(
            pixels, "row (candidate column) -> candidate row column", candidate=candidates
        )
