"""A question parser learns from questions with their programs."""

import copy
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import numpy as np

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.domain import QuestionWording
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.data.formats.labels import labelled, read_labels
from neurosym.data.metrics import Tally
from neurosym.data.streams import Mixed, Shuffled, Stream
from neurosym.language.program import Program
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.nn.trainable_parser import TrainableParser
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, RecordError, located, plural
from neurosym.support.resources import expanded

logger = logging.getLogger(__name__)


class ParserTask(Task):
    """Each source of pairs gets an equal part of every batch, however small it is.

    Args:
        more_questions: Another file, never validated on. What cannot be used of it is left out.
        labels: A file of programs, for those of the ``more_questions`` that have only their text.
        worded: How many questions to have the domain write, from the words of the others.
    """

    trains = ("parser",)
    needs = ()

    def __init__(self, *, more_questions: str = "", labels: str = "", worded: int = 0) -> None:
        require_within("worded", worded, 0)
        if labels and not more_questions:
            raise NeurosymError("give their questions as more_questions", at="setting labels")
        self._more, self._labels, self._worded = more_questions, labels, worded

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        sources, domain = [examples], model.domain
        if self._more:
            files = Sources(questions=expanded(self._more), programs="optional")
            more = domain.read(files, model.language)
            if self._labels:
                more = labelled(more, read_labels(expanded(self._labels), model.language))
            sources.append(_learnable(_parser(model), more, self._more))
        if self._worded:
            if not isinstance(domain, QuestionWording):
                raise NeurosymError("its domain cannot write questions", at="setting worded")
            programs = [each.program for source in sources for each in source if each.program]
            worded = domain.worded_questions(model.language, programs, seed, self._worded)
            sources.append(_learnable(_parser(model), worded, "the domain's wording"))
        return Mixed([Shuffled(each, seed) for each in sources])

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


def _learnable(
    parser: TrainableParser, records: Iterable[Example | Invalid], name: str
) -> list[Example]:
    examples = []
    for record in records:
        if isinstance(record, Example):
            with suppress(RecordError):
                _encoded(parser, record, None)
                examples.append(record)
    if not examples:
        raise NeurosymError("it has no question with a program that the parser can learn", at=name)
    logger.info(f"and on {plural(len(examples), 'example')} of {name}")
    return examples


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
