"""Changes to a picture that keep its label. They move the lines' coordinates, which is fast."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.svrt.canvas import SIDE

Augmentation: TypeAlias = Literal["none", "flips", "affine"]
Points: TypeAlias = NDArray[np.float32]
"""``(2, point)``: rows and columns."""

_LAST = SIDE - 1
_TURN_CHANCE = 0.5
_ZOOM = 0.1


def augment(
    points: Points, kind: Augmentation, rng: np.random.Generator, *, upright: bool
) -> Points:
    """Flip; with "affine" also transpose and shift, and half the time rotate and zoom.

    An ``upright`` picture's rule is about the vertical axis, so it only flips and moves along it.
    """
    if kind == "none":
        return points
    flip_rows, flip_columns, transpose, turn, angle, zoom, down, across = rng.random(8).tolist()
    moved = points.copy()
    for axis, chance in enumerate((flip_rows, flip_columns)):
        if chance < 0.5:
            moved[axis] = _LAST - moved[axis]
    if kind == "flips":
        return moved
    if upright:
        moved[0] = _placed(moved[0], down)
        return moved
    if turn < _TURN_CHANCE:
        cos, sin = math.cos(math.tau * angle), math.sin(math.tau * angle)
        moved = np.array([[cos, -sin], [sin, cos]], np.float32) @ moved
        moved *= min(1 + _ZOOM * (2 * zoom - 1), _LAST / max(1.0, np.ptp(moved, axis=1).max()))
    rows, columns = moved[::-1] if transpose < 0.5 else moved
    return np.stack([_placed(rows, down), _placed(columns, across)])


def _placed(coordinates: Points, fraction: float) -> Points:
    """Shift by whole pixels, to that fraction of the room that is left in the frame."""
    from_edge: Points = np.rint(coordinates - coordinates.min())
    return from_edge + int(fraction * (SIDE - from_edge.max()))
