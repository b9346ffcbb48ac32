"""Random scene graphs in GQA's shape, over a small vocabulary."""

from collections.abc import Mapping
from random import Random

from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SceneGraph, SceneObject
from neurosym.domains.gqa.world import World

NAMES: Mapping[str, tuple[str, ...]] = {
    "person": ("man", "woman", "boy", "girl"),
    "animal": ("dog", "cat", "horse", "cow"),
    "furniture": ("table", "chair", "bed", "shelf"),
    "vehicle": ("car", "truck", "bicycle", "boat"),
    "container": ("box", "bowl", "bottle", "basket"),
}
CATEGORIES = {name: category for category, names in NAMES.items() for name in names}
ATTRIBUTES: Mapping[str, tuple[str, ...]] = {
    "color": ("white", "black", "brown", "gray", "red", "blue"),
    "size": ("small", "large"),
    "material": ("wood", "metal", "plastic"),
    "pose": ("standing", "sitting", "lying"),
}
FACTS: Mapping[str, tuple[str, ...]] = {
    "location": ("indoors", "outdoors"),
    "weather": ("sunny", "cloudy", "rainy"),
}

_LIVING = ("person", "animal")
_KINDS = {"person": ("size", "pose"), "animal": ("color", "size")}
# The categories of each relation's subject, and those of its object.
RELATIONS: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "holding": (("person",), ("animal", "container")),
    "looking at": (_LIVING, tuple(NAMES)),
    "on": ((*_LIVING, "container"), ("furniture", "vehicle")),
    "pulling": ((*_LIVING, "vehicle"), ("furniture", "vehicle", "container")),
    "covering": (("furniture", "container"), ("furniture", "container", "animal")),
}

SMALL_WORLD = World(
    categories={name: (category,) for name, category in CATEGORIES.items()},
    alike={name: NAMES[category] for name, category in CATEGORIES.items()},
    attributes=ATTRIBUTES,
    kinds={value: kind for kind, values in ATTRIBUTES.items() for value in values},
    facts=FACTS,
    relations={
        (subject, target): [
            relation
            for relation, (subjects, targets) in RELATIONS.items()
            if CATEGORIES[subject] in subjects and CATEGORIES[target] in targets
        ]
        for subject in CATEGORIES
        for target in CATEGORIES
    },
)

_OBJECTS = 4, 7
_SIZE = 640, 480
_COLUMNS, _ROWS = 8, 4  # even, so that no centre lies on a midline


def _kinds_of(name: str) -> tuple[str, ...]:
    """The kinds of attribute that an object has, in their order."""
    return _KINDS.get(CATEGORIES[name], ("color", "size", "material"))


def sample_scene(rng: Random) -> SceneGraph:
    """Objects come from three categories, so that names and categories repeat."""
    count = rng.randint(*_OBJECTS)
    pool = [name for category in rng.sample(list(NAMES), 3) for name in NAMES[category]]
    names = rng.choices(pool, k=count)
    columns = rng.sample(range(_COLUMNS), count)
    relations = [
        [(LEFT_OF if own < other else RIGHT_OF, j) for j, other in enumerate(columns) if j != i]
        for i, own in enumerate(columns)
    ]
    for i, name in enumerate(names):
        possible = [
            (relation, j)
            for relation, (subjects, objects) in RELATIONS.items()
            if CATEGORIES[name] in subjects
            for j, other in enumerate(names)
            if j != i and CATEGORIES[other] in objects
        ]
        if possible and rng.random() < 0.8:
            relations[i].append(rng.choice(possible))
    objects = tuple(
        SceneObject(
            id=str(index),
            name=name,
            attributes=tuple(rng.choice(ATTRIBUTES[kind]) for kind in _kinds_of(name)),
            box=_box(columns[index], rng),
            relations=tuple(relations[index]),
        )
        for index, name in enumerate(names)
    )
    location, weather = map(rng.choice, FACTS.values())
    return SceneGraph(objects, _SIZE, location, weather)


def _box(column: int, rng: Random) -> tuple[int, ...]:
    cell_width, cell_height = _SIZE[0] // _COLUMNS, _SIZE[1] // _ROWS
    w, h = rng.randint(cell_width // 2, cell_width), rng.randint(cell_height // 2, cell_height)
    x = column * cell_width + rng.randint(0, cell_width - w)
    y = rng.randrange(_ROWS) * cell_height + rng.randint(0, cell_height - h)
    return x, y, w, h
