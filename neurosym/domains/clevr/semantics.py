"""What CLEVR's operations mean. An Object is its index, and an ObjectSet a frozenset of them."""

import operator
from collections.abc import Callable
from functools import partial

from neurosym.domains.clevr.scene import ATTRIBUTES, Scene
from neurosym.language.interpreter import Semantics
from neurosym.support.errors import ExecutionError


def everything(scene: Scene) -> frozenset[int]:
    return frozenset(range(len(scene.objects)))


def unique(scene: Scene, objects: frozenset[int]) -> int:
    if len(objects) != 1:
        raise ExecutionError(f"expected exactly one object, found {len(objects) or 'none'}")
    return min(objects)


def likeliest(scene: Scene, objects: frozenset[int]) -> int:
    """A detector lists the objects that it is surest of first."""
    if not scene.objects:
        raise ExecutionError("no object was found in the image")
    return min(objects, default=len(scene.objects) - 1)


def relate(scene: Scene, relation: str, anchor: int) -> frozenset[int]:
    if relation not in scene.relationships:
        raise ExecutionError(f"the scene has neither relationships.{relation} nor 3d_coords")
    return scene.relationships[relation][anchor]


def query(attribute: str, scene: Scene, index: int) -> str:
    return str(getattr(scene.objects[index], attribute))


def having(attribute: str, scene: Scene, value: str, objects: frozenset[int]) -> frozenset[int]:
    return frozenset([i for i in objects if getattr(scene.objects[i], attribute) == value])


def same(attribute: str, scene: Scene, anchor: int) -> frozenset[int]:
    return having(attribute, scene, query(attribute, scene, anchor), everything(scene) - {anchor})


def in_any_scene(function: Callable[..., object]) -> Callable[..., object]:
    return partial(_without_scene, function)


def _without_scene(function: Callable[..., object], scene: Scene, *inputs: object) -> object:
    return function(*inputs)


SEMANTICS: Semantics = {
    "scene": everything,
    "unique": unique,
    "relate": relate,
    "union": in_any_scene(operator.or_),
    "intersect": in_any_scene(operator.and_),
    "count": in_any_scene(len),
    "exist": in_any_scene(bool),
    "less_than": in_any_scene(operator.lt),
    "greater_than": in_any_scene(operator.gt),
    **{f"equal_{name}": in_any_scene(operator.eq) for name in (*ATTRIBUTES, "integer")},
    **{f"filter_{name}": partial(having, name) for name in ATTRIBUTES},
    **{f"query_{name}": partial(query, name) for name in ATTRIBUTES},
    **{f"same_{name}": partial(same, name) for name in ATTRIBUTES},
}
GUESSES: Semantics = {"unique": likeliest}
