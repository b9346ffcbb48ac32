"""Scenes to and from the records of CLEVR's scene files."""

import functools
import logging
from collections.abc import Mapping, Sequence

from neurosym.data.formats.records import Record, as_int, as_list, as_record, lookup
from neurosym.domains.clevr.scene import (
    ATTRIBUTES,
    DIRECTIONS,
    Scene,
    SceneObject,
    Vector,
    spatial_relationships,
)
from neurosym.support.conversion import fold, to_float
from neurosym.support.errors import RecordError, brief, located, suggestion

logger = logging.getLogger(__name__)
# TensorFlow Datasets stores each attribute as its place in these.
_CLASS_NUMBERS = {
    **ATTRIBUTES,
    "color": ("gray", "blue", "brown", "yellow", "red", "green", "purple", "cyan"),
}


def read_scene(record: Record) -> Scene:
    """Relationships that the record leaves out are worked out from the objects' positions."""
    given = as_record(lookup(record, "directions") or {})
    directions = {name: _vector(given, name) or usual for name, usual in DIRECTIONS.items()}
    values = as_list(lookup(record, "objects"), "objects")
    objects = []
    for index, value in enumerate(values):
        with located(f"object {index}"):
            objects.append(_read_object(as_record(value), directions))

    first = as_record(next(iter(values), {}))
    if type(first.get("color")) is int and "file_name" not in record:
        _warn_of_class_numbers()
    listed = as_record(lookup(record, "relationships") or {})
    relationships = {
        name: _read_relation(rows, name, len(objects))
        for name in DIRECTIONS
        if (rows := lookup(listed, name)) is not None
    }
    positions = [each.position for each in objects if each.position is not None]
    if len(relationships) < len(DIRECTIONS) and len(positions) == len(objects):
        relationships = spatial_relationships(positions, directions) | relationships
    return Scene(tuple(objects), relationships, directions)


@functools.cache  # once is enough
def _warn_of_class_numbers() -> None:
    order = ", ".join(_CLASS_NUMBERS["color"])
    logger.warning(f"attributes are numbers, and are read in TensorFlow Datasets' order: {order}")


def write_scene(scene: Scene) -> Mapping[str, object]:
    return {
        "objects": [
            {name: getattr(each, name) for name in (*ATTRIBUTES, "rotation")}
            | {"3d_coords": each.position, "pixel_coords": each.pixel}
            for each in scene.objects
        ],
        "relationships": {
            name: [sorted(row) for row in rows] for name, rows in scene.relationships.items()
        },
        "directions": scene.directions,
    }


def _read_object(record: Record, directions: Mapping[str, Vector]) -> SceneObject:
    size, color, material, shape = (_attribute(record, name) for name in ATTRIBUTES)
    position, pixel = _vector(record, "3d_coords"), _vector(record, "pixel_coords")
    if position is None and (seen := _vector(record, "position")):  # as NS-VQA's parser writes it
        axes = zip(directions["right"][:2], directions["front"][:2], strict=True)
        position = (*(seen[0] * right + seen[1] * front for right, front in axes), *seen[2:])
    return SceneObject(size, color, material, shape, position, pixel)


def _attribute(record: Record, name: str) -> str:
    value, known = lookup(record, name), ATTRIBUTES[name]
    if value is None:
        raise RecordError(f"it has no {name}")
    if type(value) is int and 0 <= value < len(known):
        return _CLASS_NUMBERS[name][value]
    if fold(value) not in known:
        raise RecordError(f"{brief(value)} is not a {name}{suggestion(str(value), known)}")
    return known[known.index(fold(value))]  # one string for a whole file's objects


def _vector(record: Record, name: str) -> Vector | None:
    if (value := lookup(record, name)) is None:
        return None
    try:
        vector = tuple(map(to_float, as_list(value, name)))
    except ValueError as error:
        raise RecordError(f"{name}: {error}") from None
    if len(vector) not in (2, 3):
        raise RecordError(f"{name} should hold 3 numbers, found {brief(value)}")
    return vector


def _read_relation(value: object, relation: str, count: int) -> Sequence[frozenset[int]]:
    name = f"relationships.{relation}"
    rows = [
        frozenset(as_int(index, name) for index in as_list(row, name))
        for row in as_list(value, name)
    ]
    if len(rows) != count:
        raise RecordError(f"{name} has {len(rows)} rows, but there are {count} objects")
    if strays := [index for row in rows for index in row if not 0 <= index < count]:
        raise RecordError(f"{name} names object {strays[0]}, but there are {count} objects")
    return rows
