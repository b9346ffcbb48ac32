"""What GQA's operations mean on a scene graph. Objects are a frozenset of their indices.

Which objects and relations there are is taken from the graph, as GQA's answers take it. An
attribute that the graph does not mention is unknown, and a step that depends on one has no value.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import TypeAlias, TypeVar

from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SCENE_KINDS, SceneGraph
from neurosym.language.english import singular
from neurosym.language.interpreter import Guess, Semantics
from neurosym.support.errors import ExecutionError, brief

T = TypeVar("T")
Objects: TypeAlias = frozenset[int]

ANYTHING = "_"
_ANY_NAME = (ANYTHING, "this", "it", "they", "thing", "object")
SIDES_BY_AXIS = ("left", "right"), ("top", "bottom")
_OPPOSITES = [(LEFT_OF, RIGHT_OF), ("in front of", "behind"), ("above", "below")]
_CONVERSES = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
SHORT_ANSWERS = {LEFT_OF: "left", RIGHT_OF: "right", "in front of": "front"}
COMMON_KINDS = ("color", "material", "shape")
_GENDERS = {"male": "he", "female": "she"}


def select(scene: SceneGraph, name: str) -> Objects:
    return _named(scene, name, range(len(scene.objects)))


def select_or_doubt(scene: SceneGraph, name: str) -> Objects | Guess:
    """A tennis ball is a ball, but a hot dog is no dog, and the ontology may know neither."""
    if found := select(scene, name):
        return found
    near = [each.name for each in scene.objects if singular(each.name).endswith(f" {name}")]
    if not near:
        return found
    return Guess(found, f"{brief(near[0])} was not taken for a kind of {name}")


def having(scene: SceneGraph, attribute: str, objects: Objects) -> Objects:
    return frozenset([i for i in objects if _shows(_attributes(scene, i), attribute)])


def lacking(scene: SceneGraph, attribute: str, objects: Objects) -> Objects:
    return objects - having(scene, attribute, objects)


def placed(axis: int, scene: SceneGraph, position: str, objects: Objects) -> Objects:
    return frozenset([i for i in objects if _is_at(axis, scene, position, i)])


def relate(inverse: bool, scene: SceneGraph, relation: str, name: str, anchors: Objects) -> Objects:
    """The objects of the anchors' relation or, with ``inverse``, its subjects."""
    if relation.startswith("same "):
        return _named(scene, name, _alike(scene, relation.removeprefix("same "), anchors))
    converse = _CONVERSES.get(relation)
    outward, inward = (converse, relation) if inverse else (relation, converse)
    found = {j for i in anchors for edge, j in scene.objects[i].relations if edge == outward}
    found.update(
        j for j, each in enumerate(scene.objects) for i in anchors if (inward, i) in each.relations
    )
    return _named(scene, name, found)


def relate_any(inverse: bool, scene: SceneGraph, relation: str, anchors: Objects) -> Objects:
    return relate(inverse, scene, relation, ANYTHING, anchors)


def exist(scene: SceneGraph, objects: Objects) -> bool:
    return bool(objects)


def both(scene: SceneGraph, first: bool, second: bool) -> bool:
    return first and second


def either(scene: SceneGraph, first: bool, second: bool) -> bool:
    return first or second


def query(scene: SceneGraph, kind: str, objects: Objects) -> str:
    return _only(_values(scene, kind, objects), kind)


def query_name(scene: SceneGraph, objects: Objects) -> str:
    return _only({scene.objects[i].name for i in _some(objects)}, "name")


def query_side(axis: int, scene: SceneGraph, objects: Objects) -> str:
    return choose_side(axis, scene, SIDES_BY_AXIS[axis][0], SIDES_BY_AXIS[axis][1], objects)


def query_scene(scene: SceneGraph, kind: str) -> str:
    if kind not in SCENE_KINDS or getattr(scene, kind) is None:
        raise ExecutionError(f"the scene graph gives no {kind}")
    return str(getattr(scene, kind))


def verify(scene: SceneGraph, attribute: str, objects: Objects) -> bool:
    return _only({_holds(_attributes(scene, i), attribute) for i in _some(objects)}, "answer")


def verify_side(axis: int, scene: SceneGraph, position: str, objects: Objects) -> bool:
    return _only({_is_at(axis, scene, position, i) for i in _some(objects)}, "answer")


def verify_scene(scene: SceneGraph, attribute: str) -> bool:
    return _holds(_facts(scene), attribute)


def verify_relation(
    inverse: bool, scene: SceneGraph, relation: str, name: str, anchors: Objects
) -> bool:
    return bool(relate(inverse, scene, relation, name, anchors))


def choose(scene: SceneGraph, first: str, second: str, objects: Objects) -> str:
    return _option(lambda option: having(scene, option, _some(objects)), first, second)


def choose_of_kind(scene: SceneGraph, kind: str, first: str, second: str, objects: Objects) -> str:
    return choose(scene, first, second, objects)


def choose_name(scene: SceneGraph, first: str, second: str, objects: Objects) -> str:
    """A program's names are singular, so the graph says whether the answer is "goats"."""
    names = {scene.objects[i].name for i in _some(objects)}
    option = _option(lambda option: any(_is_a(name, option) for name in names), first, second)
    return _only({name for name in names if singular(name) == option} or {option}, "name")


def choose_side(axis: int, scene: SceneGraph, first: str, second: str, objects: Objects) -> str:
    return _option(lambda option: placed(axis, scene, option, _some(objects)), first, second)


def choose_scene(scene: SceneGraph, first: str, second: str) -> str:
    return _option(partial(_shows, _facts(scene)), first, second)


def choose_relation(
    inverse: bool, scene: SceneGraph, name: str, first: str, second: str, anchors: Objects
) -> str:
    option = _option(lambda option: relate(inverse, scene, option, name, anchors), first, second)
    return SHORT_ANSWERS.get(option, option)


def choose_subject(scene: SceneGraph, comparative: str, first: Objects, second: Objects) -> str:
    raise ExecutionError(f"a scene graph does not say which of two things is {comparative}")


def group_is(alike: bool, scene: SceneGraph, kind: str, objects: Objects) -> bool:
    if len(objects) < 2:
        raise ExecutionError(f"expected several objects to compare, found {len(objects) or 'none'}")
    values = [_values(scene, kind, frozenset([i])) for i in objects]
    return bool(frozenset.intersection(*values)) == alike


def pair_is(alike: bool, scene: SceneGraph, kind: str, first: Objects, second: Objects) -> bool:
    return bool(_values(scene, kind, first) & _values(scene, kind, second)) == alike


def common(scene: SceneGraph, first: Objects, second: Objects) -> str:
    shared = frozenset.intersection(*(_attributes(scene, i) for i in _some(first) | _some(second)))
    return _only({kind for kind in COMMON_KINDS if shared & ontology().kinds[kind]}, "shared kind")


def _is_a(name: str, category: str) -> bool:
    """A kind is named by its last word, unless the ontology knows better: a teddy bear is a toy."""
    own, members = singular(name), ontology().categories.get(category)
    if members is None:
        return own == category
    return (own if own in ontology().names else own.rpartition(" ")[2]) in members


def _named(scene: SceneGraph, name: str, candidates: Iterable[int]) -> Objects:
    names = {i: scene.objects[i].name for i in candidates}
    found = frozenset([i for i, own in names.items() if name in _ANY_NAME or _is_a(own, name)])
    if not found and name in ontology().categories:
        for own in names.values():
            if singular(own) not in ontology().names:
                raise ExecutionError(f"it is not known whether {brief(own)} is a kind of {name}")
    return found


def _attributes(scene: SceneGraph, index: int) -> frozenset[str]:
    each = scene.objects[index]
    return _gender(each.name).union(each.attributes)


@lru_cache(maxsize=2**14)
def _gender(name: str) -> frozenset[str]:
    return frozenset([gender for gender, category in _GENDERS.items() if _is_a(name, category)])


def _facts(scene: SceneGraph) -> frozenset[str]:
    return frozenset(filter(None, (scene.location, scene.weather)))


def _shows(attributes: frozenset[str], attribute: str) -> bool:
    narrower = ontology().implied.get(attribute, ())
    return attribute in attributes or not attributes.isdisjoint(narrower)


def _holds(attributes: frozenset[str], attribute: str) -> bool:
    """Only another value of its kind rules an attribute out, and "large" leaves "huge" open."""
    if _shows(attributes, attribute):
        return True
    kinds = [values for values in ontology().kinds.values() if attribute in values]
    broader = any(_shows(frozenset([attribute]), each) for each in attributes)
    if broader or not any(attributes & values for values in kinds):
        raise ExecutionError(f"the scene graph does not say whether it is {attribute}")
    return False


def _own_values(scene: SceneGraph, kind: str, index: int) -> frozenset[str]:
    if kind == "type":
        return frozenset([singular(scene.objects[index].name)])
    if kind not in ontology().kinds:
        raise ExecutionError(f"it is not known which attributes are of the kind {brief(kind)}")
    return _attributes(scene, index) & ontology().kinds[kind]


def _values(scene: SceneGraph, kind: str, objects: Objects) -> frozenset[str]:
    """The values of a kind, which the objects that have any must agree on."""
    found = {values for i in _some(objects) if (values := _own_values(scene, kind, i))}
    if not found:
        name = scene.objects[min(objects)].name
        raise ExecutionError(f"the scene graph gives no {kind} for the {name}")
    if len(found) > 1:
        raise ExecutionError(f"it could mean {len(objects)} objects, which differ in {kind}")
    return found.pop()


def _alike(scene: SceneGraph, kind: str, anchors: Objects) -> list[int]:
    values = _values(scene, kind, anchors)
    others = (i for i in range(len(scene.objects)) if i not in anchors)
    return [i for i in others if values & _own_values(scene, kind, i)]


def _is_at(axis: int, scene: SceneGraph, position: str, index: int) -> bool:
    if (extent := scene.extent(index)) is None:
        raise ExecutionError("positions need the object's box and the image's width and height")
    offset = extent[axis] - 0.5
    if position == "middle":
        return abs(offset) < 1 / 6
    if position not in SIDES_BY_AXIS[axis]:
        raise ExecutionError(
            f"expected {' or '.join(SIDES_BY_AXIS[axis])}, found {brief(position)}"
        )
    return offset < 0 if position == SIDES_BY_AXIS[axis][0] else offset > 0


def _some(objects: Objects) -> Objects:
    if not objects:
        raise ExecutionError("the scene graph has no such object")
    return objects


def _only(values: Iterable[T], noun: str) -> T:
    if len(found := list(values)) != 1:
        listed = ", ".join(sorted(map(str, found))) or "none"
        raise ExecutionError(f"expected one {noun}, but the scene graph gives {listed}")
    return found[0]


def _option(fits: Callable[[str], object], first: str, second: str) -> str:
    if len(fitting := [option for option in (first, second) if fits(option)]) != 1:
        which = f"both {first} and" if fitting else f"neither {first} nor"
        raise ExecutionError(f"the scene graph supports {which} {second}")
    return fitting[0]


SEMANTICS: Semantics = {
    "select": select_or_doubt,
    "filter": having,
    "filter_not": lacking,
    "relate_attr": partial(relate, True),
    "exist": exist,
    "and": both,
    "or": either,
    "query": query,
    "query_n": query_name,
    "query_f": query_scene,
    "verify": verify,
    "verify_f": verify_scene,
    "choose": choose,
    "choose_attr": choose_of_kind,
    "choose_n": choose_name,
    "choose_f": choose_scene,
    "choose_subj": choose_subject,
    "same": partial(group_is, True),
    "different": partial(group_is, False),
    "same_attr": partial(pair_is, True),
    "different_attr": partial(pair_is, False),
    "common": common,
    **{
        name.format(suffix): partial(function, axis)
        for axis, suffix in enumerate("hv")
        for name, function in (
            ("filter_{}", placed),
            ("query_{}", query_side),
            ("verify_{}", verify_side),
            ("choose_{}", choose_side),
        )
    },
    **{
        name.format(suffix): partial(function, bool(suffix))
        for suffix in ("", "_inv")
        for name, function in (
            ("relate{}", relate_any),
            ("relate{}_name", relate),
            ("verify_rel{}", verify_relation),
            ("choose_rel{}", choose_relation),
        )
    },
}
