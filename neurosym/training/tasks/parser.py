"""A question parser learns from questions with their programs."""

import copy
import itertools
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.domain import QuestionWording
from neurosym.data.examples import Example, Sources
from neurosym.data.formats.labels import labelled, read_labels
from neurosym.data.metrics import Tally
from neurosym.data.streams import Mixed, Shuffled, Stream
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.nn.trainable_parser import PreparingParser, TrainableParser
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, RecordError, located, plural
from neurosym.support.resources import data_folder, expanded

logger = logging.getLogger(__name__)


class ParserTask(Task):
    """Each source of pairs gets an equal part of every batch, however small it is.

    Args:
        more_questions: Another file, never validated on. What cannot be used of it is left out.
        labels: A file of programs, for those of the ``more_questions`` that have only their text.
        worded: How many questions to have the domain write, from the words of the others.
        word_count: A word that those two sources have so often joins the parser's. With 0, none.
    """

    trains = ("parser",)
    needs: Collection[str] = ()

    def __init__(
        self, *, more_questions: str = "", labels: str = "", worded: int = 0, word_count: int = 0
    ) -> None:
        require_within("worded", worded, 0)
        require_within("word_count", word_count, 0)
        if labels and not more_questions:
            raise NeurosymError("give their questions as more_questions", at="setting labels")
        self._more, self._labels, self._worded = more_questions, labels, worded
        self._word_count, self._others = word_count, dict[str, Sequence[Example]]()

    def more_words(self, model: Model, examples: Sequence[Example], seed: int) -> list[str]:
        if not self._word_count:
            return []
        sources = self._other_sources(model, examples, seed).values()
        counts = Counter(w for own in sources for e in own for w in split_words(e.question or ""))
        return [word for word, count in counts.items() if count >= self._word_count]

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        return Mixed([Shuffled(each, seed) for each in self.sources(model, examples, seed)])

    def sources(
        self, model: Model, examples: Sequence[Example], seed: int
    ) -> list[Sequence[Example]]:
        preprocess, others = self.preprocessor(model), self._other_sources(model, examples, seed)
        sources = [examples, *(_learnable(preprocess, own, name) for name, own in others.items())]
        if isinstance(parser := model.parser, PreparingParser):
            given = itertools.chain.from_iterable(sources)
            parser.prepare(parser.encode(e.question or "", e.program) for e in given if e.program)
        return sources

    def _other_sources(
        self, model: Model, examples: Sequence[Example], seed: int
    ) -> dict[str, Sequence[Example]]:
        sources, domain = self._others, model.domain
        if sources:
            return sources
        if self._more:
            files = Sources(questions=expanded(self._more), programs="optional")
            more = domain.read(files, model.language)
            if self._labels:
                more = labelled(more, read_labels(_labels_file(self._labels), model.language))
            sources[self._more] = [each for each in more if isinstance(each, Example)]
        if self._worded:
            if not isinstance(domain, QuestionWording):
                raise NeurosymError("its domain cannot write questions", at="setting worded")
            given = itertools.chain(examples, *sources.values())
            programs = [each.program for each in given if each.program]
            worded = domain.worded_questions(model.language, programs, seed, self._worded)
            sources["the domain's wording"] = worded
        return sources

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


def _labels_file(name: str) -> Path:
    """A user's own, or else one that comes with the package."""
    shipped = data_folder("programs") / name
    return shipped if shipped.exists() and not expanded(name).exists() else expanded(name)


def _learnable(preprocess: Preprocess, records: Iterable[Example], name: str) -> list[Example]:
    examples = []
    for record in records:
        with suppress(RecordError):
            preprocess(record, None)
            examples.append(record)
    if not examples:
        raise NeurosymError("it has no question that the parser can learn from", at=name)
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
