"""The light in CLEVR's studio: a sun, three lamps, and a grey floor that curves up behind.

Each picture draws its own strengths and finishes, over ranges that are wider than the real
images', so that a model trained on them does not depend on what this file gets wrong.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from neurosym.domains.clevr.rendering.solids import Floats, Solid, dot, unit
from neurosym.domains.clevr.scene import DIRECTIONS, Vector

_FLOOR_ALBEDO = 0.8
_BEHIND = np.array(DIRECTIONS["behind"], np.float32)[:, None]


class _Lamp(NamedTuple):
    """``strength`` is the radiance that it gives a white surface at the origin that faces it."""

    position: Vector
    color: Vector
    strength: float
    softness: float


_LAMPS = (
    _Lamp((11.7, -6.6, 25.8), (1.0, 1.0, 1.0), 0.10, 0.4),  # the sun
    _Lamp((6.4, -2.9, 4.3), (1.0, 0.93, 0.82), 0.135, 0.07),  # key
    _Lamp((-4.7, -4.0, 3.0), (0.76, 0.82, 1.0), 0.055, 0.07),  # fill
    _Lamp((-1.2, 2.6, 5.8), (1.0, 1.0, 1.0), 0.085, 0.12),  # back
)


class Studio:
    """One picture's lighting. Radiances are linear RGB."""

    def __init__(self, solids: Sequence[Solid], rng: Random) -> None:
        self._solids = solids
        self._lamps = [
            _column([each + rng.uniform(-1, 1) for each in lamp.position]) for lamp in _LAMPS
        ]
        self._colors: Floats = np.hstack(
            [_column(lamp.color) * lamp.strength * rng.uniform(0.65, 1.35) for lamp in _LAMPS]
        )
        self._ambient = rng.uniform(0.045, 0.075)
        self._bounce = rng.uniform(0.14, 0.24)
        self._ceiling = rng.uniform(0.005, 0.04)
        self._backdrop = rng.uniform(0.12, 0.17)
        self._backdrop_top = rng.uniform(0.4, 0.75)
        self._sheen = rng.uniform(0.0, 0.05)
        self._grounding = rng.uniform(-0.15, 0.3)
        self._grazing = rng.uniform(0.0, 0.12)
        self._gloss = rng.uniform(0.4, 1.4)
        self._glint = rng.uniform(0.8, 2.5)
        self._brushed = rng.uniform(0.1, 1.0)

    def floor(self, points: Floats, *, shadows: bool = True) -> Floats:
        lit = np.empty((len(_LAMPS), points.shape[1]), np.float32)
        for index, lamp in enumerate(_LAMPS):
            toward, falloff = self._incident(index, points)
            lit[index] = toward[2] * falloff
            for solid in self._solids if shadows else ():
                gaps, along = solid.clearance(points, toward)
                lit[index] *= (0.5 + gaps / (2 * lamp.softness * along + 0.05)).clip(0, 1)
        open_sky = np.ones(points.shape[1], np.float32)
        for solid in self._solids if shadows else ():
            offsets = points - solid.centre
            covered = solid.radius**2 / dot(offsets, offsets)
            open_sky *= 1 - 0.8 * covered * np.sqrt(covered)
        near = (self._colors @ lit + self._ambient * open_sky) * _FLOOR_ALBEDO
        far = _smoothstep(dot(points, points), 5.0**2, 11.0**2)
        return near + (self._backdrop - near) * far * _smoothstep(dot(points, _BEHIND), -4, 2)

    def matte(self, points: Floats, normals: Floats, owners: Floats) -> Floats:
        """What a white rubber surface gives off. ``owners`` are its objects' centres."""
        lit = np.empty((len(_LAMPS), points.shape[1]), np.float32)
        for index in range(len(_LAMPS)):
            toward, falloff = self._incident(index, points)
            lit[index] = np.maximum(dot(normals, toward), 0) * falloff
        toward, _ = self._incident(1, points)
        for solid in self._solids:  # only the key lamp's shadows show on objects
            gaps, along = solid.clearance(points, toward)
            shade = (0.5 - gaps / (0.2 * along + 0.05)).clip(0, 1)
            lit[1] *= 1 - shade * (owners[0] != solid.centre[0])
        grounded = 1 - self._grounding * (1 - _smoothstep(points[2], 0, 0.6))
        bounced = self._bounce * (1 - normals[2]) / 2 * grounded
        radiance: Floats = self._colors @ lit + (self._ambient * (1 + normals[2]) / 2 + bounced)
        return radiance

    def sheen(self, points: Floats, normals: Floats, mirrored: Floats) -> Floats:
        """Rubber's faint, broad highlight, and its pallor where it is seen edge on."""
        pallor: Floats = self._grazing * (1 - dot(normals, mirrored)) ** 4
        return pallor + self._sheen * self._highlights(points, mirrored, 0.25, slice(1, 2))

    def sky(self, points: Floats, mirrored: Floats) -> Floats:
        """What metal shows of all that is above the floor."""
        wall = _smoothstep(dot(mirrored, _BEHIND), -0.35, 0.35)
        wall *= 1 - _smoothstep(mirrored[2], self._backdrop_top - 0.3, self._backdrop_top + 0.3)
        glints = self._highlights(points, mirrored, 0.012 * self._gloss, slice(1, None))
        walls: Floats = self._ceiling + (self._backdrop - self._ceiling) * wall
        return walls + self._glint * glints

    def brushing(self, points: Floats, mirrored: Floats, owners: Floats) -> Floats:
        """Metal is brushed in circles, so its top smears the lamps into spokes."""
        radial = unit((points - owners) * _column((1, 1, 0)))
        glow = np.zeros((len(_LAMPS), points.shape[1]), np.float32)
        for index in range(1, len(_LAMPS)):
            toward, falloff = self._incident(index, points)
            miss = toward - mirrored
            spread = dot(miss, miss) - 0.6 * self._brushed * dot(miss, radial) ** 2
            glow[index] = falloff / (1 + spread / (0.07 * self._gloss)) ** 2
        radiance: Floats = self._colors @ glow * 6 * self._brushed
        return radiance

    def _highlights(self, points: Floats, mirrored: Floats, width: float, lamps: slice) -> Floats:
        glow = []
        for index in range(len(_LAMPS))[lamps]:
            toward, falloff = self._incident(index, points)
            lobe = width / (width + 1 - dot(toward, mirrored))
            glow.append(falloff * lobe * lobe)
        radiance: Floats = self._colors[:, lamps] @ np.stack(glow) / (2 * width)
        return radiance

    def _incident(self, index: int, points: Floats) -> tuple[Floats, Floats]:
        """The directions to a lamp, and its strength there. It points at the origin."""
        lamp = self._lamps[index]
        if index == 0:
            return unit(lamp), np.ones(1, np.float32)
        offsets = lamp - points
        squared = dot(offsets, offsets)
        toward = offsets / np.sqrt(squared)
        facing = np.maximum(dot(toward, unit(lamp)), 0)
        return toward, facing * facing * dot(lamp, lamp) / squared


def _column(values: Sequence[float]) -> Floats:
    return np.array(values, np.float32)[:, None]


def _smoothstep(values: Floats, low: float, high: float) -> Floats:
    ramp: Floats = ((values - low) / (high - low)).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)
