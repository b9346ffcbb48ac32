"""How a scene's objects look to a person: how large, how far apart, and how hidden."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from neurosym.domains.clevr.camera import FOCAL_LENGTH, Camera
from neurosym.domains.clevr.scene import RADII, Scene, Vector, along
from neurosym.support.errors import ExecutionError

_SILHOUETTES = {"sphere": math.pi, "cylinder": 4.9, "cube": 6.0}  # areas, at a radius of 1
_CAMERA = Camera()


class Disc(NamedTuple):
    """An object in the image, in pixels, as a disc of its silhouette's area."""

    centre: Vector
    radius: float
    depth: float


def floor_position(scene: Scene, index: int) -> Vector:
    if (position := scene.objects[index].position) is None:
        raise ExecutionError(f"object {index} of the scene has no 3d_coords")
    return position[:2]


def offset(direction: str, scene: Scene, index: int) -> float:
    """How far to the left, say, from the middle of the floor."""
    return along(floor_position(scene, index), scene.directions[direction])


def distance(scene: Scene, index: int, others: Iterable[int]) -> float:
    """On the floor, and summed over the others."""
    own = floor_position(scene, index)
    return sum(math.dist(own, floor_position(scene, other)) for other in others)


def gap(scene: Scene, one: int, other: int) -> float:
    radii = (RADII[scene.objects[each].size] for each in (one, other))
    return distance(scene, one, [other]) - sum(radii)


def disc(scene: Scene, index: int) -> Disc:
    """A scene without pixel_coords is seen from CLEVR's usual camera."""
    size, _, _, shape, _, pixel, _ = scene.objects[index]
    if pixel is None or len(pixel) < 3:
        pixel = _CAMERA.project((*floor_position(scene, index), RADII[size]))
    radius = RADII[size] * (_SILHOUETTES[shape] / math.pi) ** 0.5
    return Disc(pixel[:2], FOCAL_LENGTH * radius / max(pixel[2], 1), pixel[2])


def covered(scene: Scene, index: int) -> float:
    """How much of its width a nearer object hides. Below 0, how far it is from being hidden."""
    own, others = disc(scene, index), (disc(scene, each) for each in range(len(scene.objects)))
    overlaps = (
        own.radius + each.radius - math.dist(own.centre, each.centre)
        for each in others
        if each.depth < own.depth
    )
    return max(overlaps, default=-math.inf) / (2 * own.radius)


def off_centre(scene: Scene, index: int) -> float:
    """Pixels from the mean of all the objects."""
    centres = [disc(scene, each).centre for each in range(len(scene.objects))]
    mean = [sum(axis) / len(centres) for axis in zip(*centres, strict=True)]
    return math.dist(centres[index], mean)


def detour(scene: Scene, index: int, one: int, other: int) -> float:
    """How many times longer the way between two objects gets, in the image, by passing this one."""
    via, start, end = (disc(scene, each).centre for each in (index, one, other))
    return (math.dist(start, via) + math.dist(via, end)) / max(math.dist(start, end), 1)
