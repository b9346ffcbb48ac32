"""Where rays meet spheres, cubes and cylinders.

Each is the set of points within a bevel's distance of a smaller core: a point, a cube or a
cylinder. They are convex, so Newton's method walks a ray to the surface in a few steps.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.clevr.scene import RADII, SceneObject

Floats: TypeAlias = NDArray[np.floating]

_NEWTON_STEPS = 4
_TOUCHING = 0.004
_BEVELS = {"cube": 0.17, "cylinder": 0.065}  # as parts of the radius
_REACHES = {"sphere": 1.0, "cube": math.sqrt(3), "cylinder": math.sqrt(2)}


def dot(one: Floats, other: Floats) -> Floats:
    product: Floats = one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
    return product


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(dot(vectors, vectors) + np.float32(1e-12))
    return vectors / lengths


class Hits(NamedTuple):
    """Which ``rays`` meet a solid, how far along, and the ``normals`` there."""

    rays: NDArray[np.intp]
    distances: Floats
    normals: Floats


class Solid:
    """An object's shape and place. ``reach`` is the radius of a sphere that holds it."""

    def __init__(self, item: SceneObject, roundness: float = 1.0) -> None:
        self.shape, self.radius = item.shape, RADII[item.size]
        self.centre: Floats = np.array(item.position, np.float32)[:, None]
        self.reach = self.radius * _REACHES[item.shape]
        bevel = 1 if item.shape == "sphere" else _BEVELS[item.shape] * roundness
        self._bevel = self.radius * bevel
        cos, sin = math.cos(math.radians(item.rotation)), math.sin(math.radians(item.rotation))
        self._turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)

    def meet(self, origins: Floats, directions: Floats) -> Hits:
        """``directions`` have length 1. One origin may serve them all."""
        offsets = origins - self.centre
        nearest = -dot(offsets, directions)
        inside = self.reach**2 - dot(offsets, offsets) + nearest * nearest
        rays = np.flatnonzero((inside > 0) & (nearest > 0))
        distances = np.maximum(nearest[rays] - np.sqrt(inside[rays]), 0)
        starts = self._turn @ (offsets if offsets.shape[1] == 1 else offsets.take(rays, 1))
        headings = self._turn @ directions.take(rays, 1)
        for remaining in reversed(range(1 if self.shape == "sphere" else _NEWTON_STEPS + 1)):
            outward = self._from_core(starts + distances * headings)
            length = np.sqrt(dot(outward, outward)) + np.float32(1e-9)
            gaps = length - self._bevel
            if remaining:  # a ray that has begun to move away is thrown far past the solid
                distances += gaps / np.maximum(-dot(outward, headings) / length, 0.01)
        met = np.flatnonzero(gaps < _TOUCHING)
        return Hits(rays[met], distances[met], self._turn.T @ (outward.take(met, 1) / length[met]))

    def clearance(self, points: Floats, toward: Floats) -> tuple[Floats, Floats]:
        """About how far rays pass from the surface, negative if through it, and how far along."""
        offsets = points - self.centre
        along = np.maximum(-dot(offsets, toward), 0)
        passing = offsets + along * toward
        bulk = self.radius * (1 + _REACHES[self.shape]) / 2  # a sphere that casts a like shadow
        return np.sqrt(dot(passing, passing)) - bulk * 0.95, along

    def _from_core(self, points: Floats) -> Floats:
        half = self.radius - self._bevel
        if self.shape == "sphere":
            return points
        outward: Floats = points - points.clip(-half, half)
        if self.shape == "cylinder":
            level = np.sqrt(points[0] * points[0] + points[1] * points[1]) + np.float32(1e-9)
            outward[:2] = points[:2] * np.maximum(1 - half / level, 0)
        return outward
