"""What questions ask about: scenes, images or stored features, whichever are given."""

from collections.abc import Callable
from functools import partial

import attrs

from neurosym.data.examples import Example, Sources
from neurosym.data.features.store import FeatureStore
from neurosym.data.formats.records import Record
from neurosym.data.joins import ImageIndex, ImageKey, SceneIndex, image_stem


class Visuals:
    """False if there is nothing to join."""

    def __init__(self, sources: Sources, read_scene: Callable[[Record], object]) -> None:
        self._scenes = SceneIndex(sources.scenes, read_scene) if sources.scenes else None
        self._images = ImageIndex(sources.images) if sources.images else None
        self._store = FeatureStore(sources.features) if sources.features else None

    def __bool__(self) -> bool:
        return (self._scenes, self._images, self._store) != (None, None, None)

    def join(self, example: Example, key: ImageKey) -> Example:
        store = self._store
        return attrs.evolve(
            example,
            subject=str(key),
            scene=self._scenes.find(key) if self._scenes else None,
            image=self._images.find(key) if self._images else None,
            features=None if store is None else partial(store.read, store.find(key)),
        )


def image_id(example: Example) -> str | None:
    """The name by which a question asks for its image. An index would restart in every split."""
    joined = example.program or example.question
    if not (joined and (example.image or example.features)) or example.subject == example.id:
        return None
    return None if example.subject.startswith("image_index ") else image_stem(example.subject)
