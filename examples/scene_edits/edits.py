"""A domain for edits.toml: its reader and its semantics, built on CLEVR's. It is a plugin too."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import neurosym as ns


class World(NamedTuple):
    """A scene, as its file has it and as CLEVR's domain reads it, and the objects removed."""

    record: Mapping[str, object]
    scene: object
    gone: frozenset[int] = frozenset()


class Found(NamedTuple):
    """One object or a set of them. It carries its world, so that later steps see the edits."""

    world: World
    objects: int | frozenset[int]


class Edits(ns.Domain):
    """A record has an ``action``, and a ``program`` in which ``after`` is what that leaves."""

    def __init__(self) -> None:
        registries = ns.Registries()
        self._clevr = registries.domains["clevr"]()
        self._schema = ns.load_language("clevr", registries=registries).schema
        self.semantics = {
            name: partial(self._as_in_clevr, name) for name in self._schema.operations
        } | {
            "remove": self._remove,
            "transform_color": self._paint,
            "change": lambda _, old, new: ("same", "more", "fewer")[(new > old) - (new < old)],
        }

    def read_program(self, record: Mapping[str, object], language: ns.Language) -> ns.Program:
        if "action" not in record:
            return super().read_program(record, language)
        return language.parse(f"after = {record['action']}; {record.get('program')}")

    def read_scene(self, record: Mapping[str, object]) -> World:
        return World(record, self._clevr.read_scene(record))

    def inputs(
        self, example: ns.Example, rng: np.random.Generator | None
    ) -> Mapping[str, NDArray[np.generic]]:
        assert isinstance(example.scene, World)
        return self._clevr.inputs(ns.Example(id=example.id, scene=example.scene.scene), rng)

    def step_target(self, value: object) -> object:
        return value.objects if isinstance(value, Found) else value

    def _as_in_clevr(self, operation: str, world: World, *given: object) -> object:
        world = next((each.world for each in given if isinstance(each, Found)), world)
        value = self._clevr.semantics[operation](world.scene, *map(self.step_target, given))
        if isinstance(value, frozenset):
            return Found(world, value - world.gone)
        is_object = self._schema.operations[operation].output == "Object"
        return Found(world, value) if is_object and isinstance(value, int) else value

    def _remove(self, _: World, found: Found) -> object:
        assert isinstance(found.objects, frozenset)
        return self._as_in_clevr(
            "scene", found.world._replace(gone=found.world.gone | found.objects)
        )

    def _paint(self, _: World, color: str, found: Found) -> object:
        record, objects = found.world.record, found.world.record["objects"]
        assert isinstance(objects, list)
        assert isinstance(found.objects, frozenset)
        painted = [o | {"color": color} if i in found.objects else o for i, o in enumerate(objects)]
        world = self.read_scene({**record, "objects": painted})
        return self._as_in_clevr("scene", world._replace(gone=found.world.gone))


def register(registries: ns.Registries) -> None:
    registries.domains.add("edits", Edits)
