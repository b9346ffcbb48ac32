"""A question parser learns from questions with their programs."""

import copy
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
from neurosym.nn.trainable_parser import TrainableParser
from neurosym.support.errors import RecordError, located


class ParserTask(Task):
    trains = ("parser",)
    needs = ()

    def preprocessor(self, model: Model) -> Preprocess:
        # Workers get a copy that stays on the CPU.
        return partial(_encoded, copy.deepcopy(_parser(model)))

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        return _parser(model).loss(batch.targets)

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        parsed = _parser(model.eval()).parse([example.question or "" for example in examples])
        programs = model.language.parse_all(each.program for each in parsed)
        right = sum(
            isinstance(program, Program) and _same_tree(program, example.program)
            for program, example in zip(programs, examples, strict=True)
        )
        return Tally(right, len(examples))


def _parser(model: Model) -> TrainableParser:
    return cast(TrainableParser, model.parser)


def _encoded(parser: TrainableParser, example: Example, rng: np.random.Generator | None) -> Row:
    with located(example.place):
        if example.question is None or example.program is None:
            raise RecordError("a parser needs both its text and its program")
        return Row({}, example.program, parser.encode(example.question, example.program), {})


def _same_tree(one: Program, other: Program | None) -> bool:
    """Whether they differ only in their steps' order, and in steps that are shared or unread."""
    numbers: dict[object, int] = {}

    def number(program: Program) -> int:
        made: list[int] = []
        for step in program.steps:
            inputs = tuple((made[source], field) for source, field in step.inputs)
            made.append(numbers.setdefault((step.operation, step.arguments, inputs), len(numbers)))
        return made[-1]

    return other is not None and number(one) == number(other)
