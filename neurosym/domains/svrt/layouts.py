"""Random patterns of centres: lines, squares, mirror images, and near misses of each."""

from collections.abc import Callable
from functools import wraps
from itertools import combinations
from typing import ParamSpec

import numpy as np
from numpy.random import Generator

from neurosym.domains.svrt.canvas import SIDE
from neurosym.domains.svrt.shapes import QUARTER_TURNS, Points, random_heading

SPACING = 21  # the width of a small shape's ring: centres so far apart never collide
INSET = SPACING // 2  # a small shape so far from the frame never crosses it
OFF_LINE = 6  # the least distance from a line that counts as being off it

Arguments = ParamSpec("Arguments")


def _redrawn(propose: Callable[Arguments, Points | None]) -> Callable[Arguments, Points]:
    """Repeat a proposal until it gives centres, and all of them are in the picture."""

    @wraps(propose)
    def layout(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Points:
        while True:
            centres = propose(*args, **kwargs)
            if centres is not None and all(map(_in_picture, centres.tolist())):
                return centres

    return layout


def anywhere(rng: Generator, count: int, inset: int = 0) -> Points:
    columns, rows = inset + np.floor(rng.random((2, count)) * (SIDE - 2 * inset))
    centres: Points = columns + rows * 1j
    return centres


@_redrawn
def spaced_out(rng: Generator, count: int) -> Points | None:
    return _if_spaced(anywhere(rng, count))


def line(rng: Generator, *, inset: int = INSET, least_share: float = 0) -> Points:
    """An end, a point between, the other end. Neither gap is under `least_share` of the whole."""
    start, end = anywhere(rng, 2, inset)
    share = rng.uniform(least_share, 1 - least_share)
    return np.array([start, start + share * (end - start), end])


@_redrawn
def triangle(rng: Generator) -> Points | None:
    """Three centres, each clearly off the line through the other two."""
    a, b, c = centres = anywhere(rng, 3, INSET)
    twice_area = abs(((b - a) * (c - a).conjugate()).imag)
    longest_side = max(abs(a - b), abs(b - c), abs(c - a))
    return centres if twice_area > OFF_LINE * longest_side else None


@_redrawn
def square(rng: Generator) -> Points | None:
    half_diagonal = rng.uniform(0, SIDE / 2) * random_heading(rng)
    return _if_spaced(anywhere(rng, 1) + half_diagonal * QUARTER_TURNS)


@_redrawn
def pair_and_outlier(rng: Generator) -> Points:
    """Two close centres on a circle, then the point of the circle that is opposite them."""
    spoke = rng.uniform(0.1, 0.6) * SIDE * random_heading(rng)
    half_angle = rng.uniform(0.05, 0.25) * np.pi
    angles = np.array([-half_angle, half_angle, np.pi])
    centres: Points = anywhere(rng, 1, inset=SIDE // 4) + spoke * np.exp(1j * angles)
    return centres


@_redrawn
def equal_spans(rng: Generator) -> Points | None:
    """Two pairs of centres, the second as far apart as the first."""
    half_span = rng.uniform(SPACING / 2, SIDE / 2)
    first, second = half_span * random_heading(rng), half_span * random_heading(rng)
    midpoints = _up_and_left(rng, 2).repeat(2)
    return _if_spaced(midpoints + np.array([first, -first, second, -second]))


@_redrawn
def unequal_spans(rng: Generator) -> Points | None:
    a, b, c, d = centres = _up_and_left(rng, 4)
    return _if_spaced(centres) if abs(abs(a - b) - abs(c - d)) >= SPACING else None


@_redrawn
def three_and_hub(rng: Generator, *, equidistant: bool) -> Points | None:
    """Three centres, then one that is at their circumcentre or else clearly away from it."""
    a, b, c, other = anywhere(rng, 4, INSET).tolist()
    u, v = b - a, c - a
    twice_area = (u.conjugate() * v).imag
    if not twice_area:
        return None
    hub = a + (abs(u) ** 2 * v - abs(v) ** 2 * u) / (2j * twice_area)
    if not equidistant and abs(other - hub) < SPACING:
        return None
    return _if_spaced(np.array([a, b, c, hub if equidistant else other]))


def level_pairs(rng: Generator, *, symmetric: bool) -> Points:
    """Three centres, then a partner at the height of each: its mirror image, or anywhere."""
    centres = anywhere(rng, 3, INSET)
    columns = SIDE - centres.real if symmetric else anywhere(rng, 3, INSET).real
    return np.concatenate([centres, columns + centres.imag * 1j])


def _up_and_left(rng: Generator, count: int) -> Points:
    """The original's task 6 leaves its whole margin at the right and the bottom."""
    return anywhere(rng, count, INSET) - complex(INSET, INSET)


def _if_spaced(centres: Points) -> Points | None:
    spaced = all(abs(a - b) >= SPACING for a, b in combinations(centres.tolist(), 2))
    return centres if spaced else None


def _in_picture(centre: complex) -> bool:
    return 0 <= centre.real < SIDE and 0 <= centre.imag < SIDE
