"""A question parser learns from questions with their programs."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.language.program import Program
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.nn.parser import SequenceParser
from neurosym.support.errors import RecordError, located


class ParserTask(Task):
    trains = ("parser",)
    needs = ()

    def preprocessor(self, model: Model) -> Preprocess:
        return partial(_tokenized, cast(SequenceParser, model.parser))

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        parser = cast(SequenceParser, model.parser)
        return parser.loss(batch.inputs["words"], batch.targets["turns"])

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        right, parser = 0, cast(SequenceParser, model.parser)
        parsed = parser.eval().parse([example.question or "" for example in examples])
        for example, (program, _) in zip(examples, parsed, strict=True):
            if example.program and isinstance(program, Program):
                right += parser.choice_ids(program) == parser.choice_ids(example.program)
        return Tally(right, len(examples))


def _tokenized(parser: SequenceParser, example: Example, rng: np.random.Generator | None) -> Row:
    with located(example.place):
        if example.question is None or example.program is None:
            raise RecordError("a parser needs both its text and its program")
        words, turns = parser.word_ids(example.question), parser.choice_ids(example.program)
    return Row({"words": np.array(words)}, example.program, {"turns": np.array(turns)}, {})
