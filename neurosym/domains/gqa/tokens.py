"""A scene graph as arrays. Words become hashed codes, so that no vocabulary limits them."""

import functools
import hashlib
import itertools
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SceneGraph
from neurosym.language.english import singular
from neurosym.support.errors import RecordError

_WORD, _RELATION, _EDGES = 64, 32, 16
_WIDTHS = (_WORD, _WORD, _RELATION, _RELATION, _EDGES, _EDGES, 6)
_NAME, _ATTRIBUTES, _RELATIONS_OUT, _RELATIONS_IN, _EDGES_OUT, _EDGES_IN, _REST = (
    slice(*ends) for ends in itertools.pairwise(itertools.accumulate(_WIDTHS, initial=0))
)
# Training moves a dense code's projection faster than a single column's, so those are larger.
_POSITION_SCALE, _EDGE_SCALE, _ATTRIBUTE_SCALE = 6.0, 4.0, 2.0


def object_tokens(scene: SceneGraph) -> NDArray[np.float32]:
    """``(object + 1, 230)``: a token for each object, and a last one for the whole scene.

    A token holds the codes of its name and attributes, and of the relations that it is the subject
    and the object of. Each edge has a number, which marks both of its ends so that attention can
    pair them. Left and right are nine in ten of GQA's edges, and are left to the boxes.
    """
    tokens = np.zeros((len(scene.objects) + 1, sum(_WIDTHS)), np.float32)
    for index, each in enumerate(scene.objects):
        token, name = tokens[index], singular(each.name)
        token[_NAME] = _code(name, _WORD)
        for attribute in each.attributes:
            token[_ATTRIBUTES] += _code(attribute, _WORD)
        x, y, width, height = scene.extent(index) or (0.5, 0.5, 0.0, 0.0)
        place = _POSITION_SCALE * (x - 0.5), _POSITION_SCALE * (y - 0.5), width, height
        token[_REST] = *place, name != each.name, 0
    for (subject, relation, target), number in _numbered_edges(scene).items():
        tokens[subject, _RELATIONS_OUT] += _code(relation, _RELATION)
        tokens[target, _RELATIONS_IN] += _code(relation, _RELATION)
        tokens[subject, _EDGES_OUT][number] = tokens[target, _EDGES_IN][number] = _EDGE_SCALE
    for fact in filter(None, (scene.location, scene.weather)):
        tokens[-1, _ATTRIBUTES] += _code(fact, _WORD)
    tokens[:, _ATTRIBUTES] *= _ATTRIBUTE_SCALE
    tokens[-1, -1] = 1
    return tokens


def object_boxes(scene: SceneGraph) -> NDArray[np.float32]:
    boxes = np.zeros((max(1, len(scene.objects)), 4), np.float32)
    for index, each in enumerate(scene.objects):
        if (extent := scene.extent(index)) is None:
            raise RecordError(f"its scene lacks a size, or a box for object {each.id}")
        x, y, width, height = extent
        boxes[index] = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return boxes


def _numbered_edges(scene: SceneGraph) -> dict[tuple[int, str, int], int]:
    """Edges share a number unless their ends could then be mistaken for a pair."""
    edges = [
        (subject, relation, target)
        for subject, each in enumerate(scene.objects)
        for relation, target in each.relations
        if relation not in (LEFT_OF, RIGHT_OF)
    ]
    outward, inward = defaultdict(set), defaultdict(set)
    for subject, relation, target in edges:
        outward[subject].add(relation)
        inward[target].add(relation)
    numbers: dict[tuple[int, str, int], int] = {}
    for subject, relation, target in edges:
        taken = {
            number
            for (other_subject, _, other_target), number in numbers.items()
            if outward[subject] & inward[other_target] or outward[other_subject] & inward[target]
        }
        free = (number for number in range(_EDGES) if number not in taken)
        numbers[subject, relation, target] = next(free, len(numbers) % _EDGES)
    return numbers


@functools.lru_cache(maxsize=2**14)
def _code(word: str, size: int) -> NDArray[np.float32]:
    """A unit vector of signs that depends on the word alone, in any process and any release."""
    digest = hashlib.shake_128(word.encode(errors="replace")).digest(size // 8)
    bits = np.unpackbits(np.frombuffer(digest, np.uint8))
    return np.asarray((2.0 * bits - 1) / size**0.5, dtype=np.float32)
