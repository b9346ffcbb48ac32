"""New glyphs made from the few that training has, with the problem's rule kept."""

import math

import numpy as np
from PIL import Image

from neurosym.data.transforms.noise import Pixels
from neurosym.domains.art.glyphs import SIZE
from neurosym.domains.art.problems import Problem

_STRETCH = 0.25  # the largest log of a change in width or height
_OFFSETS = np.arange(SIZE) - (SIZE - 1) / 2


def redraw(
    problem: Problem, glyphs: Pixels, rng: np.random.Generator, *, splice: float
) -> tuple[Problem, Pixels]:
    """The problem over glyphs of its own: each rotated, flipped and stretched, its copies alike.

    With probability ``splice``, they all get one half in common, so that they are hard to tell
    apart, as some unseen glyphs will be.
    """
    used = sorted(set(problem.glyphs))
    drawn = np.stack([_distorted(glyphs[index], rng) for index in used])
    if rng.random() < splice:
        angle = math.tau * rng.random()
        half = math.cos(angle) * _OFFSETS + math.sin(angle) * _OFFSETS[:, None] > 0
        drawn[:, half] = drawn[0][half]

    def renamed(indices: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(map(used.index, indices))

    choices = tuple(map(renamed, problem.choices))
    return Problem(renamed(problem.context), choices, problem.label), drawn


def _distorted(glyph: Pixels, rng: np.random.Generator) -> Pixels:
    turn, flip, *stretches = rng.random(4).tolist()
    across, down = (math.exp(_STRETCH * (2 * each - 1)) for each in stretches)
    across *= -1 if flip < 0.5 else 1
    cos, sin = math.cos(math.tau * turn), math.sin(math.tau * turn)
    rows = (cos * across, -sin * down), (sin * across, cos * down)
    about_centre = [value for x, y in rows for value in (x, y, SIZE / 2 * (1 - x - y))]
    image = Image.fromarray(glyph).transform(
        (SIZE, SIZE), Image.Transform.AFFINE, about_centre, Image.Resampling.BILINEAR
    )
    return np.asarray(image)
