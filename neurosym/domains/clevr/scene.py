"""CLEVR's world: objects on a floor, seen from one camera."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import attrs

Vector: TypeAlias = tuple[float, ...]

# In the order in which CLEVR's questions filter: "the large red metal cube".
ATTRIBUTES: Mapping[str, tuple[str, ...]] = {
    "size": ("small", "large"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder"),
}
DIRECTIONS: Mapping[str, Vector] = {
    "left": (-0.6563, -0.7545, 0.0),
    "right": (0.6563, 0.7545, 0.0),
    "front": (0.7545, -0.6563, 0.0),
    "behind": (-0.7545, 0.6563, 0.0),
}
RADII = {"small": 0.35, "large": 0.7}

_RELATION_MARGIN = 0.2


class SceneObject(NamedTuple):
    """``position`` is its centre in the world; ``pixel`` is that centre's x, y and depth."""

    size: str
    color: str
    material: str
    shape: str
    position: Vector | None = None
    pixel: Vector | None = None
    rotation: float = 0.0

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.size, self.color, self.material, self.shape


class Scene(NamedTuple):
    """``relationships["left"][i]`` is the set of objects to the left of object ``i``.

    Only a generated scene knows where its ``camera`` is.
    """

    objects: tuple[SceneObject, ...]
    relationships: Mapping[str, Sequence[frozenset[int]]]
    directions: Mapping[str, Vector]
    camera: Vector | None = None


def along(position: Vector, direction: Vector) -> float:
    return position[0] * direction[0] + position[1] * direction[1]


@attrs.frozen
class Relation(Sequence[frozenset[int]]):
    """Each row is worked out when it is asked for, since together they grow as the square."""

    offsets: tuple[float, ...]
    margin: float

    def __getitem__(self, anchor: int) -> frozenset[int]:  # type: ignore[override]
        own = self.offsets[anchor]
        return frozenset([j for j, other in enumerate(self.offsets) if other - own > self.margin])

    def __len__(self) -> int:
        return len(self.offsets)


def spatial_relationships(
    positions: Sequence[Vector], directions: Mapping[str, Vector], margin: float = _RELATION_MARGIN
) -> dict[str, Sequence[frozenset[int]]]:
    return {
        relation: Relation(tuple(along(position, direction) for position in positions), margin)
        for relation, direction in directions.items()
    }
