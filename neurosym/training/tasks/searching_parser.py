"""A question parser learns from answers, by searching for the programs that give them.

It maximises the marginal likelihood of the answer. A program drawn from those that give it, in
proportion to their probabilities, has that objective's gradient on average. So any parser that can
rank will do, with its ordinary loss.
"""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import cast

import attrs
import numpy as np
import torch

from neurosym.data.answers import spell
from neurosym.data.batching import Batch, Preprocess, Row, stacked
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.data.streams import Mixed, Shuffled, Staged, Stream
from neurosym.language.parsers import Ranking, RankingParser, ScoredProgram
from neurosym.language.program import Program
from neurosym.model.model import Model
from neurosym.model.parsing import rankings
from neurosym.model.readings import weighed_readings
from neurosym.nn.loss import LossOutput
from neurosym.nn.trainable_parser import TrainableParser
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.chunks import each_or_error
from neurosym.support.errors import NeurosymError, RecordError
from neurosym.training.tasks.parser import ParserTask


class SearchingParserTask(ParserTask):
    """A question that has a program teaches that, and one with no scene or image its result type.

    Its accuracy in the log is the share of questions for which it had or found a program.

    Args:
        pretraining: For so many first steps, there are only the questions that have programs.
        beam: How many programs to try for each question.
        executor: What runs them.
        more_questions: As for the task ``programs``; so are ``labels``, ``worded`` and
            ``word_count``. Some programs are needed to start from, here or in the main file.
    """

    needs = "inputs", "answers"
    needs_programs = False

    def __init__(
        self,
        *,
        pretraining: int = 0,
        beam: int = 8,
        executor: str = "symbolic",
        more_questions: str = "",
        labels: str = "",
        worded: int = 0,
        word_count: int = 1,
    ) -> None:
        super().__init__(
            more_questions=more_questions, labels=labels, worded=worded, word_count=word_count
        )
        require_positive(beam=beam)
        require_within("pretraining", pretraining, 0)
        self._pretraining = pretraining
        self._beam, self._executor, self._examples = beam, executor, dict[int, Example]()

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        if not isinstance(model.parser, RankingParser):
            raise NeurosymError("this parser cannot rank; try --parser-settings kind=aligning")
        sources = self.sources(model, examples, seed)
        self._examples = {_key(each): each for source in sources for each in source}
        if not any(each.program for each in self._examples.values()):
            raise NeurosymError("the search needs some questions with programs to start from")
        given = [Shuffled(own, seed) for s in sources if (own := [e for e in s if e.program])]
        bare = [Shuffled(own, seed) for s in sources if (own := [e for e in s if not e.program])]
        return Staged(Mixed(given), self._pretraining, Mixed([*given, *bare]))

    def preprocessor(self, model: Model) -> Preprocess:
        return partial(_named, super().preprocessor(model))

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        parser = cast(TrainableParser, model.parser)
        examples = [self._examples[key] for key in batch.targets["example"].tolist()]
        bare = [each for each in examples if not each.program]
        pairs = [(each.question, each.program) for each in examples if each.program]
        for example, programs in zip(bare, self._consistent(model, bare), strict=True):
            if programs:
                chances = torch.tensor([each.probability for each in programs], dtype=torch.double)
                pairs.append((example.question, programs[int(chances.multinomial(1))].program))
        found = torch.tensor(len(pairs) / len(examples))
        if not pairs:
            return LossOutput(torch.zeros((), device=model.device), found)
        rows = stacked([parser.encode(question or "", program) for question, program in pairs])
        cast(torch.nn.Module, parser).train()
        loss = parser.loss({name: each.to(model.device) for name, each in rows.items()}).loss
        return LossOutput(loss * found, found)

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        bare = [attrs.evolve(each, program=None) for each in examples]
        return model.evaluate(bare, executor=self._executor).overall

    def _consistent(self, model: Model, examples: Sequence[Example]) -> list[list[ScoredProgram]]:
        """Each one's likeliest programs that may give its answer."""
        rank = partial(rankings, model.eval().parser, model.language, self._beam)
        ranked = each_or_error(rank, [each.question or "" for each in examples])
        typed = [
            _of_its_type(model, own, each.answer) if isinstance(own, Ranking) else []
            for each, own in zip(examples, ranked, strict=True)
        ]
        shown = [i for i, e in enumerate(examples) if e.image or e.features or e.scene is not None]
        run = partial(model.run, executor=self._executor)
        tried = weighed_readings([(examples[i], typed[i]) for i in shown], run)
        for index, readings in zip(shown, tried, strict=True):
            right = (e for e in readings if e.answer == spell(examples[index].answer, [e.answer]))
            typed[index] = [ScoredProgram(each.program, each.probability) for each in right]
        return typed


def _of_its_type(model: Model, ranking: Ranking, answer: str | None) -> list[ScoredProgram]:
    def may_give(program: Program) -> bool:
        values = model.language.schema.types[program.result_type].values
        return not values or spell(answer, values) in values

    return [each for each in ranking.programs if may_give(each.program)]


def _named(labelled: Preprocess, example: Example, rng: np.random.Generator | None) -> Row:
    """Which program it teaches depends on the latest weights, so a row only names its example."""
    if example.program:
        labelled(example, rng)
    elif not (example.question and example.answer is not None):
        raise RecordError("it needs its text, with its program or its answer", at=example.place)
    return Row({}, cast(Program, example.program), {"example": np.array(_key(example))}, {})


def _key(example: Example) -> int:
    name = ascii((example.place, example.id, example.subject, example.question, example.answer))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
