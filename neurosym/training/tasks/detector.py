"""A detector learns from images and their scenes, and is validated by the symbolic executor."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.boxes import scene_boxes
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.data.transforms.augmentation import augmented
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.task import Task
from neurosym.nn.encoders import Detector
from neurosym.nn.loss import LossOutput
from neurosym.support.errors import NeurosymError, located


class DetectorTask(Task):
    trains = ("encoder",)
    needs = "inputs", "answers", "scenes", "images"

    def preprocessor(self, model: Model) -> Preprocess:
        if not model.detects:
            raise NeurosymError("supervision by objects trains a detector; give --encoder detector")
        return partial(_image_and_objects, model.preprocessor)

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        images, targets = batch.encoded(dict)["image"], batch.targets
        return cast(Detector, model.encoder).loss(images, targets["boxes"], targets["tokens"])

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        return model.evaluate(examples, executor="symbolic", batch_size=len(examples)).overall


def _image_and_objects(
    usual: Preprocessor, example: Example, rng: np.random.Generator | None
) -> Row:
    row = usual(example)
    with located(example.place):
        tokens = usual.domain.inputs(example, None)["features"]
        boxes = scene_boxes(usual.domain, example.scene, usual.modality.aspect).numpy()
    inputs = {"image": augmented(np.asarray(row.inputs["image"]), rng)} if rng else row.inputs
    return row._replace(inputs=inputs, targets={"boxes": boxes, "tokens": tokens})
