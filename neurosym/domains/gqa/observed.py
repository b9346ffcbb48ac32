"""Scene graphs that a model perceives in photographs, and the world that they make up."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from neurosym.data.observer import Observer
from neurosym.domains.gqa.facts import common_names, counted_facts
from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SCENE_KINDS, SceneGraph, SceneObject
from neurosym.domains.gqa.world import World
from neurosym.language.english import singular
from neurosym.support.errors import NeurosymError

_KINDS = "color", "material"
_OBJECTS, _RELATIONS_EACH = 24, 2
_SAME_BOX, _PART = 0.5, 0.6  # the overlap of two boxes, and the share of one that lies in another
_APART = 0.08  # of the photograph's width: nearer centres are neither left nor right of each other
_OFTEN = 4  # mentions, from which a name has a kind of attribute
_WHOLE = 0  # the region that is the whole photograph


def observed_scene(observer: Observer) -> SceneGraph:
    """The clearest objects, with the kinds of attribute and the relations that their names take."""
    found = _objects(observer)
    regions, names = list(found), [singular(name) for name in found.values()]
    asked = [
        (kind, region, name)
        for region, name in zip(regions, names, strict=True)
        for kind in _usual_kinds().get(name, _KINDS[:1])
    ]
    values = _values(observer, [*asked, *((kind, _WHOLE, "") for kind in SCENE_KINDS)])
    boxes, relations = observer.boxes[regions].tolist(), _relations(observer, regions, names)
    objects = tuple(
        SceneObject(
            id=str(region),
            name=found[region],
            attributes=tuple(values[region].values()),
            box=(left, top, right - left, bottom - top),
            relations=(*own, *_sideways(boxes, index)),
        )
        for index, (region, (left, top, right, bottom), own) in enumerate(
            zip(regions, boxes, relations, strict=True)
        )
    )
    location, weather = map(values[_WHOLE].get, SCENE_KINDS)
    return SceneGraph(objects, (1, 1), location, weather if location == "outdoors" else None)


def world_of(scenes: Sequence[SceneGraph]) -> World:
    objects = [each for scene in scenes for each in scene.objects]
    names, values = Counter(singular(each.name) for each in objects), Counter[str]()
    values.update(value for each in objects for value in each.attributes)
    groups = ontology().categories
    categories = {
        name: [category for category, members in groups.items() if name in members - {category}]
        for name in names
    }

    def alike(name: str) -> Iterable[str]:
        return min((groups[each] for each in categories[name]), key=len, default=names.keys())

    return World(
        categories=categories,
        alike={name: _in_proportion(names, alike(name)) for name in names},
        attributes={kind: _in_proportion(values, ontology().kinds[kind]) for kind in _KINDS},
        kinds={value: kind for kind in _KINDS for value in ontology().kinds[kind]},
        facts={kind: sorted(ontology().kinds[kind]) for kind in SCENE_KINDS},
        relations={pair: list(counts) for pair, counts in _usual_relations().items()},
    )


def _objects(observer: Observer) -> dict[int, str]:
    """A region is left out if it repeats a clearer one, or is a part of one of its name."""
    if not (candidates := sorted(common_names().intersection(observer.answers))):
        raise NeurosymError("it can name no object; train it with common_answers")
    names = observer.names(candidates)
    singulars = list(map(singular, names))
    clarity = observer.have_names(singulars).diagonal().copy()
    clarity[_WHOLE] = 0
    shared, areas = observer.shared_areas, observer.shared_areas.diagonal()
    same_box = shared >= _SAME_BOX * (np.add.outer(areas, areas) - shared)
    nested = shared > _PART * np.minimum.outer(areas, areas)
    kept: dict[int, str] = {}
    for region in np.argsort(-clarity, stable=True)[: np.count_nonzero(clarity)].tolist():
        repeats = (
            same_box[region, other]
            or (nested[region, other] and singulars[region] == singulars[other])
            for other in kept
        )
        if len(kept) < _OBJECTS and not any(repeats):
            kept[region] = names[region]
    return kept


def _values(observer: Observer, asked: Sequence[tuple[str, int, str]]) -> dict[int, dict[str, str]]:
    """For each region, its value of the kinds that are asked of it."""
    found = defaultdict[int, dict[str, str]](dict)
    logits = observer.values(*zip(*asked, strict=True))
    columns = {answer: column for column, answer in enumerate(observer.answers)}
    for (kind, region, _), row in zip(asked, logits, strict=True):
        if options := sorted(ontology().kinds[kind] & columns.keys()):
            found[region][kind] = options[row[[columns[each] for each in options]].argmax()]
    return found


def _relations(
    observer: Observer, regions: Sequence[int], names: Sequence[str]
) -> list[list[tuple[str, int]]]:
    """Each object's likeliest few, by how often each is spoken of and by how it looks."""
    candidates = [
        (relation, subject, target, count)
        for subject, one in enumerate(names)
        for target, other in enumerate(names)
        for relation, count in _usual_relations().get((one, other), {}).items()
        if subject != target
    ]
    found: list[list[tuple[str, int]]] = [[] for _ in names]
    if not (relations := sorted({relation for relation, *_ in candidates})):
        return found
    looks = dict(zip(relations, observer.related(relations, regions).tolist(), strict=True))
    candidates.sort(key=lambda each: -(each[3] ** 0.5) * looks[each[0]][each[1]][each[2]])
    for relation, subject, target, _ in candidates:
        if looks[relation][subject][target] > 0.5 and len(found[subject]) < _RELATIONS_EACH:
            found[subject].append((relation, target))
    return found


def _sideways(boxes: Sequence[Sequence[float]], index: int) -> Iterator[tuple[str, int]]:
    centres = [(left + right) / 2 for left, _, right, _ in boxes]
    for other, centre in enumerate(centres):
        if abs(centre - centres[index]) > _APART:
            yield LEFT_OF if centres[index] < centre else RIGHT_OF, other


def _in_proportion(counts: Mapping[str, int], words: Iterable[str]) -> list[str]:
    """Those that were seen, each listed more often if it was seen more."""
    return [word for word in sorted(words) for _ in range(round(counts.get(word, 0) ** 0.5))]


@functools.cache
def _usual_kinds() -> dict[str, list[str]]:
    counts = Counter[tuple[str, str]]()
    for name, predicate, value, count in counted_facts():
        for kind in _KINDS if predicate in ("is", "may be") else ():
            counts[name, kind] += count * (value in ontology().kinds[kind])
    return {
        name: [kind for kind in _KINDS if kind == _KINDS[0] or counts[name, kind] >= _OFTEN]
        for name, _ in counts
    }


@functools.cache
def _usual_relations() -> dict[tuple[str, str], dict[str, int]]:
    relations = defaultdict[tuple[str, str], dict[str, int]](dict)
    for subject, predicate, target, count in counted_facts():
        if predicate not in ("is", "may be", "is a", "is a form of", LEFT_OF, RIGHT_OF):
            relations[subject, target][predicate] = count
    return dict(relations)
