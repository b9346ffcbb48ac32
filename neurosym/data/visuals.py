"""What questions ask about: scenes, images or stored features, whichever are given."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Sources
from neurosym.data.features.store import FeatureStore
from neurosym.data.formats.embedded_images import embedded_image, embeds_images
from neurosym.data.formats.records import Record
from neurosym.data.joins import ImageIndex, ImageKey, ImageTable, SceneIndex, image_stem
from neurosym.support.errors import RecordError


class Visuals:
    """False if there is nothing to join."""

    def __init__(self, sources: Sources, read_scene: Callable[[Record], object]) -> None:
        self._scenes = SceneIndex(sources.scenes, read_scene) if sources.scenes else None
        self._embedded = sources.images is not None and sources.images == sources.questions
        self._images = _index(sources.images) if sources.images and not self._embedded else None
        self._store = FeatureStore(sources.features) if sources.features else None

    def __bool__(self) -> bool:
        return self._embedded or (self._scenes, self._images, self._store) != (None, None, None)

    def join(self, example: Example, key: ImageKey, record: Record) -> Example:
        store = self._store
        image = self._images.find(key) if self._images else None
        if self._embedded and not (image := embedded_image(record)):
            raise RecordError("it holds no image")
        return attrs.evolve(
            example,
            subject=str(key),
            scene=self._scenes.find(key) if self._scenes else None,
            image=image,
            features=None if store is None else partial(store.read, store.find(key)),
        )


def _index(images: Path) -> ImageIndex | ImageTable:
    tables = [images] if images.is_file() else images.glob("*.parquet")
    return ImageTable(images) if any(map(embeds_images, tables)) else ImageIndex(images)


def image_id(example: Example) -> str | None:
    """The name by which a question asks for its image. An index would restart in every split."""
    joined = example.program or example.question
    if not (joined and (example.image or example.features)) or example.subject == example.id:
        return None
    return None if example.subject.startswith("image_index ") else image_stem(example.subject)
