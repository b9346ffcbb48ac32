"""Random scenes under CLEVR's placement rules."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeAlias

from neurosym.domains.clevr.camera import Camera
from neurosym.domains.clevr.scene import (
    ATTRIBUTES,
    DIRECTIONS,
    RADII,
    Scene,
    SceneObject,
    Vector,
    along,
    spatial_relationships,
)

Palette: TypeAlias = Mapping[str, Sequence[str]]
"""The colours that each shape may have."""

ANY_COLOR: Palette = dict.fromkeys(ATTRIBUTES["shape"], ATTRIBUTES["color"])
COGENT_A: Palette = {
    **ANY_COLOR,
    "cube": ("gray", "blue", "brown", "yellow"),
    "cylinder": ("red", "green", "purple", "cyan"),
}
COGENT_B: Palette = {**ANY_COLOR, "cube": COGENT_A["cylinder"], "cylinder": COGENT_A["cube"]}

MOST_OBJECTS = 10

_FLOOR = 3.0
_MIN_GAP = 0.25
_MIN_OFFSET = 0.4
_PLACEMENT_TRIES = 50


def sample_scene(rng: Random, palette: Palette = ANY_COLOR, most: int = MOST_OBJECTS) -> Scene:
    count = rng.randint(3, most)
    positions: list[Vector] = []
    objects: list[SceneObject] = []
    while len(objects) < count:
        size = rng.choice(ATTRIBUTES["size"])
        position = _free_position(rng, RADII[size], positions)
        if position is None:  # the earlier objects left no room
            positions, objects = [], []
            continue
        shape, material = rng.choice(ATTRIBUTES["shape"]), rng.choice(ATTRIBUTES["material"])
        color, rotation = rng.choice(palette[shape]), rng.uniform(0, 360)
        positions.append(position)
        objects.append(SceneObject(size, color, material, shape, position, None, rotation))
    camera = Camera.jittered(Random(objects[0].rotation))
    seen = [o._replace(pixel=camera.project(p)) for o, p in zip(objects, positions, strict=True)]
    relationships = spatial_relationships(positions, DIRECTIONS)
    return Scene(tuple(seen), relationships, DIRECTIONS, camera.position)


def _free_position(rng: Random, radius: float, others: Sequence[Vector]) -> Vector | None:
    """An object rests on the floor, so the height of its centre is its radius."""
    for _ in range(_PLACEMENT_TRIES):
        position = rng.uniform(-_FLOOR, _FLOOR), rng.uniform(-_FLOOR, _FLOOR), radius
        if all(_apart(position, other) for other in others):
            return position
    return None


def _apart(one: Vector, other: Vector) -> bool:
    offset = one[0] - other[0], one[1] - other[1]
    return (
        abs(along(offset, DIRECTIONS["right"])) >= _MIN_OFFSET
        and abs(along(offset, DIRECTIONS["behind"])) >= _MIN_OFFSET
        and math.hypot(*offset) - one[2] - other[2] >= _MIN_GAP
    )
