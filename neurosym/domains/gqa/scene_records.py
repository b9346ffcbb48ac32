"""Scene graphs to and from the records of GQA's files."""

import functools
from collections.abc import Mapping

from neurosym.data.formats.records import (
    Record,
    as_id,
    as_list,
    as_record,
    is_parallel_lists,
    lookup,
    unprinted,
)
from neurosym.domains.gqa.scene import SCENE_KINDS, SceneGraph, SceneObject
from neurosym.domains.gqa.words import tidy
from neurosym.support.conversion import to_float
from neurosym.support.errors import RecordError, brief, located

_BOX = ("x", "y", "w", "h")
_SIZE = ("width", "height")


def read_scene(record: Record) -> SceneGraph:
    """Boxes and the image's size are needed only by the steps that ask where something is."""
    with located("objects"):
        listed = _by_id(lookup(record, "objects"))
        listed = _with_scene_facts(listed, record)
    indices = {key.strip(): index for index, key in enumerate(listed)}
    objects = []
    for key, value in listed.items():
        with located(f"object {key}"):
            objects.append(_read_object(key.strip(), as_record(value), indices))
    size = _numbers(record, _SIZE)
    if size is not None and min(size) <= 0:
        raise RecordError(f"width and height should be positive, found {brief(size)}")
    location, weather = (tidy(lookup(record, kind) or "") or None for kind in SCENE_KINDS)
    return SceneGraph(tuple(objects), size, location, weather)


def write_scene(scene: SceneGraph) -> dict[str, object]:
    objects = {
        each.id: {
            "name": each.name,
            **dict(zip(_BOX, each.box or (), strict=False)),
            "attributes": each.attributes,
            "relations": [
                {"name": name, "object": scene.objects[other].id} for name, other in each.relations
            ],
        }
        for each in scene.objects
    }
    facts = {kind: value for kind in SCENE_KINDS if (value := getattr(scene, kind))}
    return {**dict(zip(_SIZE, scene.size or (), strict=False)), **facts, "objects": objects}


def _by_id(objects: object) -> Record:
    """Visual Genome's tools list the objects, each with its id."""
    if not (isinstance(given := unprinted(objects), list) or is_parallel_lists(given)):
        # Parquet gives every scene the ids of all scenes' objects.
        return {key: each for key, each in as_record(given).items() if each is not None}
    records = [as_record(each) for each in as_list(given, "objects")]
    by_id = {as_id(lookup(each, "object_id", "id")): each for each in records}
    if "None" in by_id or len(by_id) < len(records):
        raise RecordError("in a list, each needs an object_id of its own")
    return by_id


def _with_scene_facts(objects: Record, scene: Record) -> Record:
    """Visual Genome itself lists the relations and the attributes beside the objects."""
    if not (scene.get("relationships") or scene.get("attributes")):
        return objects
    merged = {key.strip(): dict(as_record(each)) for key, each in objects.items()}

    def add(owner: object, field: str, values: list[object]) -> None:
        if (own := merged.get(as_id(owner))) is None:
            raise RecordError(f"the scene's {field} name object {brief(owner)}, which it lacks")
        own[field] = [*_values(own.get(field) or [], field), *values]

    for each in map(as_record, as_list(scene.get("relationships") or [], "relationships")):
        relation = {"name": each.get("predicate"), "object": each.get("object_id")}
        add(each.get("subject_id"), "relations", [relation])
    for each in map(as_record, as_list(scene.get("attributes") or [], "attributes")):
        fact = as_record(each.get("attribute") or each)
        add(
            fact.get("object_id"), "attributes", as_list(fact.get("attributes") or [], "attributes")
        )
    return merged


def _values(given: object, name: str) -> list[object]:
    by_id = isinstance(given, dict) and not is_parallel_lists(given)
    return list(as_record(given).values()) if by_id else as_list(given, name)


def _attribute(given: object) -> str:
    word = lookup(given, "attribute", "name") if isinstance(given, dict) else given
    if not isinstance(word, str | int | float):
        raise RecordError(f"an attribute should be a word, found {brief(given)}")
    return tidy(word)


def _read_object(key: str, record: Record, indices: Mapping[str, int]) -> SceneObject:
    relations = []
    for value in _values(lookup(record, "relations") or [], "relations"):
        relation = as_record(value)
        name, other = (
            _name(relation, "a relation"),
            as_id(lookup(relation, "object", "object_id")),
        )
        if other not in indices:
            raise RecordError(f"it is {name} object {brief(other)}, which the scene lacks")
        relations.append(_relation(name, indices[other]))
    attributes = tuple(map(_attribute, _values(lookup(record, "attributes") or [], "attributes")))
    box = _numbers(record, _BOX)
    return SceneObject(key, _name(record, "it"), attributes, box, tuple(relations))


@functools.lru_cache(maxsize=2**16)  # the training graphs have millions, but few that differ
def _relation(name: str, other: int) -> tuple[str, int]:
    return name, other


def _name(record: Record, owner: str) -> str:
    name = lookup(record, "name") or next(iter(as_list(record.get("names") or [], "names")), None)
    if not isinstance(name, str) or not name.strip():
        raise RecordError(f"{owner} needs a name, found {brief(name)}")
    return tidy(name)


def _numbers(record: Record, names: tuple[str, ...]) -> tuple[float, ...] | None:
    values = [lookup(record, name) for name in names]
    if all(value is None for value in values):
        return None
    try:
        return tuple(map(to_float, values))
    except ValueError as error:
        raise RecordError(f"{', '.join(names)}: {error}") from None
