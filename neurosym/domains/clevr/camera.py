"""CLEVR's camera, fitted to its scene files. It looks at the origin."""

import math
from random import Random

from neurosym.domains.clevr.scene import Vector

IMAGE_SIZE = 480, 320
FOCAL_LENGTH = 525.0
USUAL_POSITION = 7.48, -6.50, 5.33

_JITTER = 0.5


class Camera:
    """``axes`` are its right, up and forward directions in the world."""

    def __init__(self, position: Vector = USUAL_POSITION) -> None:
        self.position = position
        x, y, z = position
        level, distance = math.hypot(x, y), math.hypot(x, y, z)
        self.axes = (
            (-y / level, x / level, 0.0),
            (-x * z / level / distance, -y * z / level / distance, level / distance),
            (-x / distance, -y / distance, -z / distance),
        )

    @classmethod
    def jittered(cls, rng: Random) -> "Camera":
        return cls(tuple(each + rng.uniform(-_JITTER, _JITTER) for each in USUAL_POSITION))

    def project(self, point: Vector) -> Vector:
        """Pixels from the left, pixels from the top, and depth."""
        x, y, z = (a - b for a, b in zip(point, self.position, strict=True))
        right, up, depth = (x * axis[0] + y * axis[1] + z * axis[2] for axis in self.axes)
        scale = FOCAL_LENGTH / depth
        return (
            round(IMAGE_SIZE[0] / 2 + right * scale),
            round(IMAGE_SIZE[1] / 2 - up * scale),
            depth,
        )
