"""One attempt at a picture: shapes go on one by one, or the attempt ends with `NoRoomError`."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.domains.svrt.shapes import Pixels, Points, Ring, Shape, random_shape, to_pixels

SIDE = 128
MARGIN = 1  # blank pixels along the frame
MOST_SHARED_PIXELS = 3  # between two shapes that touch

Region = NDArray[np.bool_]  # SIDE x SIDE
NOWHERE: Region = np.broadcast_to(False, (SIDE, SIDE))  # read-only


class NoRoomError(Exception):
    """A shape does not fit where the rule wants it, so the picture must be started again."""


@attrs.frozen(eq=False)
class Figure:
    """A shape at a place in the picture."""

    shape: Shape
    centre: complex

    @cached_property
    def outline(self) -> Region:
        return self._region(self.shape.outline)

    @cached_property
    def body(self) -> Region:
        return self._region(self.shape.body)

    def _region(self, pixels: Pixels) -> Region:
        region = NOWHERE.copy()
        rows, columns = pixels + to_pixels(np.array([self.centre]))
        region[rows, columns] = True
        return region


@attrs.frozen(eq=False)
class Spots:
    """The centres at which a shape may still go. Each method keeps those that pass its test."""

    shape: Shape
    centres: Points

    def in_frame(self) -> "Spots":
        """Comes first: the other tests look up pixels, which must exist."""
        centres, outline = to_pixels(self.centres), self.shape.outline
        lowest = centres + outline.min(axis=1, keepdims=True)
        highest = centres + outline.max(axis=1, keepdims=True)
        return self._where(((lowest >= MARGIN) & (highest < SIDE - MARGIN)).all(axis=0))

    def clear_of(self, region: Region) -> "Spots":
        """The outline is neither in nor next to the region."""
        return self._where(self._overlap(self.shape.outline, _with_neighbours(region)) == 0)

    def reaching(self, region: Region) -> "Spots":
        """The outline is in or next to the region somewhere."""
        return self._where(self._overlap(self.shape.outline, _with_neighbours(region)) > 0)

    def touching(self, region: Region) -> "Spots":
        """The body shares a few pixels with the region, and no more."""
        # An outline is much quicker to test than a body, and rules out nearly every centre.
        shared = self._overlap(self.shape.outline, region)
        grazing = self._where((shared > 0) & (shared <= MOST_SHARED_PIXELS))
        return grazing._where(grazing._overlap(self.shape.body, region) <= MOST_SHARED_PIXELS)

    def away_from(self, point: complex, distance: float) -> "Spots":
        return self._where(np.abs(self.centres - point) >= distance)

    def first(self) -> Figure:
        if not self.centres.size:
            raise NoRoomError
        return Figure(self.shape, complex(self.centres[0]))

    def _where(self, passed: NDArray[np.bool_]) -> "Spots":
        return Spots(self.shape, self.centres[passed])

    def _overlap(self, pixels: Pixels, region: Region) -> NDArray[np.intp]:
        """For each centre, how many of the pixels fall in the region."""
        covered = region.take(_flat(to_pixels(self.centres))[:, None] + _flat(pixels))
        counts: NDArray[np.intp] = covered.sum(axis=1)
        return counts


@attrs.define
class Canvas:
    """The figures placed so far, and the source of new shapes."""

    rng: np.random.Generator
    scale: float
    figures: list[Figure] = attrs.Factory(list)
    foreground: Region = attrs.Factory(NOWHERE.copy)

    def shape(self, ring: Ring) -> Shape:
        return random_shape(ring.scaled(self.scale), self.rng)

    def shapes(self, ring: Ring, count: int, *, identical: bool) -> list[Shape]:
        if identical:
            return [self.shape(ring)] * count
        return [self.shape(ring) for _ in range(count)]

    def spots(self, shape: Shape, tries: int = 64) -> Spots:
        """Those of `tries` random centres at which the shape is in the frame.

        The fewer the tries, the more a task favours shapes that leave room for one another.
        """
        columns, rows = self.rng.integers(SIDE, size=(2, tries))
        return Spots(shape, columns + rows * 1j).in_frame()

    def spot(self, shape: Shape, centre: complex) -> Spots:
        """The one centre, if the shape is in the frame there."""
        return Spots(shape, np.array([centre])).in_frame()

    def put(self, spots: Spots) -> Figure:
        """Draw a shape at the first of its spots where it touches nothing."""
        return self.put_over(spots.clear_of(self.foreground) if self.figures else spots)

    def put_over(self, spots: Spots) -> Figure:
        """Draw a shape at the first of its spots, whatever is there."""
        figure = spots.first()
        self.figures.append(figure)
        self.foreground |= figure.outline
        return figure

    def arrange(self, shapes: Iterable[Shape], centres: Iterable[complex]) -> None:
        """Draw each shape at its own centre, touching nothing."""
        for shape, centre in zip(shapes, centres, strict=True):
            self.put(self.spot(shape, centre))

    def arrange_by_any(self, shapes: Sequence[Shape], layouts: Iterable[Points]) -> None:
        """Fill an empty canvas by the first layout with room, which spares the larger shapes."""
        for centres in layouts:
            try:
                return self.arrange(shapes, centres)
            except NoRoomError:
                self.figures.clear()
                self.foreground.fill(False)
        raise NoRoomError

    def scatter(self, shapes: Iterable[Shape]) -> None:
        """Draw each shape wherever there is room beside the others."""
        taken = NOWHERE.copy()
        for shape in shapes:
            taken |= self.put_over(self.spots(shape).clear_of(taken)).body


def grown(region: Region, steps: int) -> Region:
    """All that lies within so many steps, along rows and columns, of the region."""
    for _ in range(steps):
        region = _widened(region) | _heightened(region)
    return region


def _with_neighbours(region: Region) -> Region:
    return _heightened(_widened(region))


def _heightened(region: Region) -> Region:
    result = region.copy(order="K")
    result[1:] |= region[:-1]
    result[:-1] |= region[1:]
    return result


def _widened(region: Region) -> Region:
    return _heightened(region.T).T


def _flat(pixels: Pixels) -> NDArray[np.intp]:
    indices: NDArray[np.intp] = pixels[0] * SIDE + pixels[1]
    return indices
