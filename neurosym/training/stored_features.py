"""A frozen encoder runs over a run's images once, into a feature store in the run's folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Invalid
from neurosym.data.features.building import build_store
from neurosym.data.features.store import FeatureStore
from neurosym.engine.blueprint import Part
from neurosym.extraction.image_features import EncodedImages
from neurosym.nn.encoders import Encoder
from neurosym.training.data import Files
from neurosym.training.distributed import DistributedContext

STORE = "features"


def with_stored_features(
    run: Path, processes: DistributedContext, files: Files, encoder: Encoder, part: Part
) -> Files:
    def image_of(record: Example | Invalid) -> Path | None:
        image = None if isinstance(record, Invalid) or record.features else record.image
        return image if isinstance(image, Path) else None

    images = sorted(set(filter(None, map(image_of, [*files.train, *(files.validation or ())]))))
    if not encoder.frozen or not images:
        return files
    if processes.is_main:
        source = EncodedImages(images[0].parent, images, encoder, part, processes.device, 1)
        build_store(source, run / STORE)
        encoder.cpu()
    processes.barrier()
    store, rows = FeatureStore(run / STORE), {image: row for row, image in enumerate(images)}

    def joined(records: Sequence[Example | Invalid]) -> list[Example | Invalid]:
        return [
            attrs.evolve(each, features=partial(store.read, rows[image]))
            if isinstance(each, Example) and (image := image_of(each))
            else each
            for each in records
        ]

    return attrs.evolve(
        files, train=joined(files.train), validation=files.validation and joined(files.validation)
    )
