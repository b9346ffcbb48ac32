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
EVENNESS = 0.5  # 1 spaces a curve's points equally, 0 leaves them; fitted to the original
POINTS_AT_ONCE = 128  # NumPy handles this many almost as quickly as one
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
        # Halving the four sides again and again, each point is the middle of a stretch whose ends
        # lie as many places away as its index's lowest set bit. It is needed if they leave a gap.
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
        # Most plump shapes stray into their hole early on, so several start out together.
        curves = _quadrilaterals(POINTS_AT_ONCE // 4, ring, rng)
        while (curves := curves[np.abs(curves).min(axis=1) >= ring.hole]).size:
            curves = curves[: max(1, POINTS_AT_ONCE // curves.shape[1])]
            segments = np.concatenate([curves[:, 1:], curves[:, :1]], axis=1) - curves
            lengths = np.abs(segments[0])
            if lengths.max() < 1:
                return Shape(_evenly_spaced(curves[0], lengths)).turned(random_heading(rng))
            curves = _split(curves, segments, ring.radius, rng)


def _quadrilaterals(count: int, ring: Ring, rng: np.random.Generator) -> Points:
    """Each row has one corner in each quadrant of the ring, uniform by area."""
    distances = np.sqrt(rng.uniform(ring.hole**2, ring.radius**2, (count, 4)))
    corners: Points = QUARTER_TURNS * distances * np.exp(0.5j * np.pi * rng.random((count, 4)))
    return corners


def _split(curves: Points, segments: Points, radius: float, rng: np.random.Generator) -> Points:
    """Give each segment a displaced midpoint, drawing again those that land beyond `radius`."""
    starts, steps = curves.ravel(), segments.ravel()
    midpoints = starts + steps * _near_one_half(starts.size, rng)
    while (strays := np.flatnonzero(np.abs(midpoints) > radius)).size:
        midpoints[strays] = starts[strays] + steps[strays] * _near_one_half(strays.size, rng)
    finer = starts.repeat(2)
    finer[1::2] = midpoints
    return finer.reshape(len(curves), -1)


def _near_one_half(count: int, rng: np.random.Generator) -> Points:
    """Points uniform in the disc of radius `ROUGHNESS` around 0.5."""
    areas, turns = rng.random((2, count))
    points: Points = 0.5 + ROUGHNESS * np.sqrt(areas) * np.exp(2j * np.pi * turns)
    return points


def _evenly_spaced(curve: Points, lengths: NDArray[np.float64]) -> Points:
    """Slide the points along each side so that they are more evenly spread; the corners stay.

    Bunched points would draw thicker lines than the original's, with more doubled pixels.
    """
    travelled = np.concatenate([[0], np.cumsum(lengths**EVENNESS)])
    sides_done = np.arange(len(curve)) / (len(curve) // 4)
    stops = np.interp(sides_done, np.arange(5), travelled[:: len(curve) // 4])
    spread: Points = np.interp(stops, travelled, np.append(curve, curve[0]))
    return spread
