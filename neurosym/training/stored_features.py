"""A frozen encoder runs over a run's images once, into a feature store in the run's folder."""

import functools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Invalid
from neurosym.data.features.building import build_store
from neurosym.data.features.manifest import StoredType
from neurosym.data.features.source import Source
from neurosym.data.features.store import FeatureStore
from neurosym.data.images import ImageSource
from neurosym.data.streams import Stream
from neurosym.engine.blueprint import Part
from neurosym.extraction.image_features import EncodedDrawings, EncodedImages, Encoding
from neurosym.model.config import Precision
from neurosym.nn.encoders import Encoder
from neurosym.training.data import Files
from neurosym.training.distributed import DistributedContext

STORE = "features"


@attrs.frozen
class Storing:
    """Gives examples their images' features from the store at ``path``, which it makes first."""

    path: Path
    processes: DistributedContext
    precision: Precision

    def files(self, files: Files, encoder: Encoder, part: Part) -> Files:
        def image_of(record: Example | Invalid) -> Path | None:
            image = None if isinstance(record, Invalid) or record.features else record.image
            return image if isinstance(image, Path) else None

        records = [*files.train, *(files.validation or ())]
        if not (images := sorted(set(filter(None, map(image_of, records))))):
            return files
        rows = {image: row for row, image in enumerate(images)}
        encoding = Encoding(encoder, part, self.processes.device, self.precision, batch_size=1)
        source = partial(EncodedImages, images[0].parent, images, encoding)
        store = self._built(source, encoder, "float32")

        def joined(records: Sequence[Example | Invalid]) -> list[Example | Invalid]:
            return [
                attrs.evolve(each, features=partial(store.read, rows[image]))
                if isinstance(each, Example) and (image := image_of(each))
                else each
                for each in records
            ]

        validation = files.validation and joined(files.validation)
        return attrs.evolve(files, train=joined(files.train), validation=validation)

    def stream(
        self, stream: Stream, images: Sequence[ImageSource], encoder: Encoder, part: Part
    ) -> Stream:
        """One of generated examples, each of which shows one of these ``images``."""
        encoding = Encoding(encoder, part, self.processes.device, self.precision, batch_size=8)
        source = partial(EncodedDrawings, images, encoding)
        rows: dict[ImageSource | None, int] = {image: row for row, image in enumerate(images)}
        return partial(_with_features, stream, self._built(source, encoder, "float16"), rows)

    def _built(
        self, source: Callable[[], Source], encoder: Encoder, dtype: StoredType
    ) -> FeatureStore:
        if self.processes.is_main:
            encoder.fetch_weights()
            build_store(source(), self.path, dtype=dtype)
            encoder.cpu()
        self.processes.barrier()
        return FeatureStore(self.path)


def _with_features(
    stream: Stream,
    store: FeatureStore,
    rows: Mapping[ImageSource | None, int],
    step: int,
    size: int,
) -> list[Example]:
    read = functools.cache(store.read)  # a batch holds once what several examples share
    return [
        attrs.evolve(each, features=partial(read, rows[each.image])) for each in stream(step, size)
    ]
