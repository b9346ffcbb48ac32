"""Random closed curves, and the pixels that draw them.

A point is a complex number, `column + row * 1j`, so that turning and scaling are multiplication.
"""

from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Points = NDArray[np.complex128]
Pixels = NDArray[np.intp]  # 2 x n: rows, then columns

ROUGHNESS = 0.2  # how far a segment's midpoint may move, as a share of the segment's length
QUARTER_TURNS: Points = np.array([1, 1j, -1, -1j])


class Ring(NamedTuple):
    """The band around a shape's centre that its curve keeps to. A wide hole makes it plump."""

    hole: float
    radius: float

    def scaled(self, factor: float) -> "Ring":
        return Ring(self.hole * factor, self.radius * factor)


@attrs.frozen(eq=False)
class Shape:
    """A closed curve around the origin, as `4 * 2**k` points less than a pixel apart."""

    curve: Points

    def turned(self, heading: complex) -> "Shape":
        """Rotate by the argument of `heading`."""
        return Shape(self.curve * (heading / abs(heading)))

    def shrunk(self, factor: float) -> "Shape":
        """Scale by a factor of at most one; enlarging would open gaps between the points."""
        return Shape(self.curve * factor)

    def mirrored(self, normal: complex) -> "Shape":
        """Reflect in the line through the origin that is perpendicular to `normal`."""
        return Shape(-self.curve.conj() * (normal / normal.conjugate()))

    @cached_property
    def outline(self) -> Pixels:
        """A thin, 8-connected loop of pixels, in order, relative to the centre."""
        pixels = to_pixels(self.curve)
        # Each point but the four corners once split a segment in two, whose ends lie as many
        # places away as its index's lowest set bit. It is needed only if they leave a gap.
        index = np.arange(len(self.curve))
        reach = index & -index
        span = pixels.take(index + reach, axis=1, mode="wrap") - pixels.take(index - reach, axis=1)
        needed = np.abs(span).max(axis=0) > 1
        needed[:: len(index) // 4] = True
        return pixels.compress(needed, axis=1)

    @cached_property
    def body(self) -> Pixels:
        """The outline and all that it encloses, relative to the centre."""
        corner = self.outline.min(axis=1, keepdims=True)
        rows, columns = (self.outline - corner).tolist()
        image = Image.new("1", (max(columns) + 1, max(rows) + 1))
        ImageDraw.Draw(image).polygon(list(zip(columns, rows, strict=True)), fill=1, outline=1)
        body: Pixels = np.array(np.nonzero(np.asarray(image))) + corner
        return body


def to_pixels(points: Points) -> Pixels:
    return np.floor([points.imag, points.real]).astype(np.intp)


def random_heading(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def random_shape(ring: Ring, rng: np.random.Generator) -> Shape:
    """Roughen a random quadrilateral by midpoint displacement, then turn it any way."""
    while True:
        curve = _one_corner_per_quadrant(ring, rng)
        while np.abs(curve).min() >= ring.hole:
            segments = np.concatenate([curve[1:], curve[:1]]) - curve
            if np.abs(segments).max() < 1:
                return Shape(curve).turned(random_heading(rng))
            curve = _split(curve, segments, ring.radius, rng)


def _one_corner_per_quadrant(ring: Ring, rng: np.random.Generator) -> Points:
    distances = np.sqrt(rng.uniform(ring.hole**2, ring.radius**2, 4))  # uniform by area
    return QUARTER_TURNS * distances * np.exp(0.5j * np.pi * rng.random(4))


def _split(curve: Points, segments: Points, radius: float, rng: np.random.Generator) -> Points:
    """Give each segment a displaced midpoint, drawing again those that land beyond `radius`."""
    finer = curve.repeat(2)
    midpoints = finer[1::2]
    midpoints += segments * (0.5 + ROUGHNESS * _in_unit_disc(len(curve), rng))
    while (strays := np.flatnonzero(np.abs(midpoints) > radius)).size:
        shares = 0.5 + ROUGHNESS * _in_unit_disc(strays.size, rng)
        midpoints[strays] = curve[strays] + segments[strays] * shares
    return finer


def _in_unit_disc(count: int, rng: np.random.Generator) -> Points:
    areas, turns = rng.random((2, count))
    points: Points = np.sqrt(areas) * np.exp(2j * np.pi * turns)
    return points
