"""The unit of an experiment: one model's score on one test set."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import attrs

from neurosym.data.examples import Sources
from neurosym.pipeline.config import TrainConfig
from neurosym.support.conversion import Setting

Learned: TypeAlias = TrainConfig | Path
"""A model to train, or one that is already trained."""


@attrs.frozen(kw_only=True)
class Test:
    """A test set: generated, with ``changes`` to the domain's settings, or else read from files."""

    size: int = 0
    changes: Mapping[str, Setting] = attrs.field(factory=dict, hash=False)
    files: Sources | None = None
    even_only: bool = False


@attrs.frozen(kw_only=True)
class Cell:
    """One place in a table.

    Attributes:
        pretraining: The model starts from the weights that this ends with.
        detector: A model that reads scenes is tested on images, through this one's encoder.
        language: That of the table's questions, which a trained model has to know.
        question_type: Score only the test's questions of this type.
    """

    row: str
    column: str
    model: Learned
    test: Test
    pretraining: TrainConfig | None = None
    detector: Learned | None = None
    language: str | None = None
    question_type: str | None = None
