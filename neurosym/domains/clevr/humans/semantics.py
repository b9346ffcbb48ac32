"""What the operations of ``clevr-humans`` mean."""

import itertools
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Self, TypeAlias, cast

from neurosym.domains.clevr import semantics as clevr
from neurosym.domains.clevr.humans import appearance
from neurosym.domains.clevr.scene import ATTRIBUTES, DIRECTIONS, RADII, Scene
from neurosym.language.interpreter import Guess, Semantics
from neurosym.support.errors import ExecutionError

Objects: TypeAlias = frozenset[int]

_NEAR = 1.2  # the widest gap on the floor
_HIDDEN = 0.3  # of an object's width
_MIDDLE = 70  # pixels


class Related(frozenset[int]):
    """A set that remembers the objects from which it was found."""

    anchors: Objects = frozenset()

    def to(self, anchors: Iterable[int]) -> Self:
        self.anchors = frozenset(anchors)
        return self


def unique(scene: Scene, objects: Objects) -> int | Guess:
    """Of several, "the cube" is the most prominent, and "the cube behind it" the nearest to it."""
    if len(objects) < 2:
        return clevr.unique(scene, objects)
    if anchors := _anchors(objects):
        which, (meant,) = "nearest", _by_distance(-1, scene, objects, anchors)
    else:
        which, (meant,) = "most prominent", extreme(scene, "large", objects)
    return Guess(meant, f"{len(objects)} objects fit, so the {which} one was taken")


def likeliest(scene: Scene, objects: Objects) -> int | Guess:
    return unique(scene, objects) if objects else clevr.likeliest(scene, objects)


def relate(scene: Scene, relation: str, anchor: int) -> Related:
    def growth(index: int) -> float:
        return RADII[scene.objects[index].size] - RADII[scene.objects[anchor].size]

    holds: Mapping[str, Callable[[int], bool]] = {
        "near": lambda index: appearance.gap(scene, index, anchor) < _NEAR,
        "larger": lambda index: growth(index) > 0,
        "smaller": lambda index: growth(index) < 0,
    }
    if relation not in holds:
        return Related(clevr.relate(scene, relation, anchor)).to([anchor])
    return Related(filter(holds[relation], clevr.everything(scene) - {anchor})).to([anchor])


def extreme(scene: Scene, order: str, objects: Objects) -> Objects:
    return _best(objects, partial(_ORDERS[order], scene))


def filter_place(scene: Scene, place: str, objects: Objects) -> Objects:
    least = {"hidden": _HIDDEN, "middle": -_MIDDLE}.get(place, 0)
    return frozenset(index for index in objects if _ORDERS[place](scene, index) > least)


def at_distance(sign: int, scene: Scene, objects: Objects, others: Objects) -> Objects:
    """In "the thing nearest to a cube", the cubes are not meant, unless there are only cubes."""
    if not others:
        return frozenset()
    return _by_distance(sign, scene, objects - others or objects, others)


def between(scene: Scene, objects: Objects, ends: Objects) -> Objects:
    def directness(index: int) -> float:
        pairs = itertools.combinations(ends - {index}, 2)
        return -min(appearance.detour(scene, index, *pair) for pair in pairs)

    candidates = objects - ends or objects
    return _best((index for index in candidates if len(ends - {index}) > 1), directness)


def by_frequency(
    choose: Callable[[Iterable[int]], int], scene: Scene, attributes: str, objects: Objects
) -> Objects:
    """Ties are kept."""
    counts = _kind_counts(scene, attributes, objects)
    return occurring(scene, attributes, choose(counts.values()), objects) if counts else objects


def occurring(scene: Scene, attributes: str, times: str | int, objects: Objects) -> Objects:
    counts = _kind_counts(scene, attributes, objects)
    return frozenset(i for i in objects if counts[_kind(scene, attributes, i)] == int(times))


def repeated(scene: Scene, attributes: str, objects: Objects) -> Objects:
    return objects - occurring(scene, attributes, 1, objects)


def count_distinct(scene: Scene, attributes: str, objects: Objects) -> int:
    return len(_kind_counts(scene, attributes, objects))


def all_in(scene: Scene, objects: Objects, others: Objects) -> bool:
    if not objects:
        raise ExecutionError("there is no such object")
    return objects <= others


def _kind(scene: Scene, attributes: str, index: int) -> tuple[str, ...]:
    names = ATTRIBUTES if attributes == "all" else attributes.split("_")
    return tuple(clevr.query(name, scene, index) for name in names)


def _kind_counts(scene: Scene, attributes: str, objects: Objects) -> Counter[tuple[str, ...]]:
    return Counter(_kind(scene, attributes, index) for index in objects)


def _best(objects: Iterable[int], score: Callable[[int], float]) -> Objects:
    return frozenset(sorted(sorted(objects), key=score)[-1:])


def _by_distance(sign: int, scene: Scene, objects: Objects, others: Objects) -> Objects:
    return _best(objects, lambda index: sign * appearance.distance(scene, index, others))


def _isolation(scene: Scene, index: int) -> float:
    others = clevr.everything(scene) - {index}
    return min((appearance.gap(scene, index, other) for other in others), default=0)


def _anchors(value: object) -> Objects:
    return value.anchors if isinstance(value, Related) else frozenset()


def _narrowed(function: Callable[..., object], scene: Scene, *given: object) -> Related:
    objects = cast(Objects, function(scene, *given))
    return Related(objects).to(itertools.chain(*map(_anchors, given)))


def _is_in(scene: Scene, index: int, objects: Objects) -> bool:
    return index in objects


def _difference(scene: Scene, one: int, other: int) -> int:
    return abs(one - other)


def _radius(sign: int, scene: Scene, index: int) -> float:
    return sign * appearance.disc(scene, index).radius


_ORDERS: Mapping[str, Callable[[Scene, int], float]] = {
    **{direction: partial(appearance.offset, direction) for direction in DIRECTIONS},
    "large": partial(_radius, 1),
    "small": partial(_radius, -1),
    "middle": lambda scene, index: -appearance.off_centre(scene, index),
    "hidden": appearance.covered,
    "isolated": _isolation,
}
_NARROWING = "intersect", *(f"filter_{name}" for name in ATTRIBUTES)

SEMANTICS: Semantics = {
    **clevr.SEMANTICS,
    **{name: partial(_narrowed, clevr.SEMANTICS[name]) for name in _NARROWING},
    "unique": unique,
    "relate": relate,
    "exclude": clevr.in_any_scene(operator.sub),
    "filter_place": filter_place,
    "extreme": extreme,
    "nearest": partial(at_distance, -1),
    "farthest": partial(at_distance, 1),
    "between": between,
    "commonest": partial(by_frequency, max),
    "rarest": partial(by_frequency, min),
    "repeated": repeated,
    "occurring": occurring,
    "count_distinct": count_distinct,
    "number": clevr.in_any_scene(int),
    "difference": _difference,
    "is_in": _is_in,
    "all_in": all_in,
    "not": clevr.in_any_scene(operator.not_),
    "and": clevr.in_any_scene(operator.and_),
    "or": clevr.in_any_scene(operator.or_),
}
GUESSES: Semantics = {"unique": likeliest, "all_in": clevr.in_any_scene(operator.le)}
