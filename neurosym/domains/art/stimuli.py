"""Problems as pixels: tiled into stimuli or glyph by glyph, shifted anew on every call."""

import numpy as np

from neurosym.data.transforms.noise import Pixels
from neurosym.domains.art.problems import Problem
from neurosym.support.errors import NeurosymError


def sequence(
    problem: Problem, glyphs: Pixels, rng: np.random.Generator, *, shift: int = 5
) -> Pixels:
    """Draw the context and then the choices, as (glyph, height, width).

    Each moves by up to `shift` pixels along each axis, and loses what leaves its tile.
    """
    _, height, width = glyphs.shape
    if not 0 <= shift < min(height, width):
        raise NeurosymError(f"a shift of {shift} pixels does not fit a {height} x {width} glyph")
    indices = problem.glyphs
    offsets = rng.integers(-shift, shift + 1, size=(len(indices), 2)).tolist()
    tiles = np.zeros((len(indices), height, width), dtype=np.float32)
    for target, index, (down, right) in zip(tiles, indices, offsets, strict=True):
        kept = glyphs[index, _overlap(-down, height), _overlap(-right, width)]
        target[_overlap(down, height), _overlap(right, width)] = kept
    return tiles


def tile(problem: Problem, glyphs: Pixels, rng: np.random.Generator, *, shift: int = 5) -> Pixels:
    """Compose one stimulus for each candidate, as (candidate, height, width).

    Each pair or row is a column: 64 x 32 for SD, 64 x 64 for RMTS, 96 x 64 for Dist3 and ID.
    The context is shifted once, so a problem's stimuli differ only in the choice.
    """
    tiles = sequence(problem, glyphs, rng, shift=shift)
    width = tiles.shape[-1]
    context = list(range(len(problem.context)))
    chosen = np.arange(len(context), len(tiles)).reshape(len(problem.candidates), -1)
    places = np.array([context + choice for choice in chosen.tolist()])
    columns = 2 if problem.choices else 1
    grid: Pixels = tiles[places].reshape(len(places), columns, -1, width)
    return grid.transpose(0, 2, 1, 3).reshape(len(places), -1, columns * width)


def _overlap(offset: int, length: int) -> slice:
    """The part of an axis that is still covered after moving it by `offset`."""
    return slice(max(offset, 0), length + min(offset, 0))
