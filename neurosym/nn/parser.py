"""A question parser for a language whose words are all known in advance."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, split_words
from neurosym.language.program import Program
from neurosym.nn.derivation import Choices, Derivation, top_down
from neurosym.nn.loss import LossOutput
from neurosym.nn.typed_decoder import States, TypedDecoder, question_words
from neurosym.support.errors import NeurosymError, RecordError


class SequenceParser(TypedDecoder):
    """It chooses each argument from a list.

    Args:
        words: The words of questions that it knows. It skips any other.
        arguments: The arguments that it can write where a type leaves them open.
        results: The types that its programs may end in, besides those that are read as a class.
    """

    def __init__(
        self,
        language: Language,
        *,
        words: tuple[str, ...] = (),
        arguments: tuple[str, ...] = (),
        results: tuple[str, ...] = (),
        width: int = 128,
        dropout: float = 0.1,
    ) -> None:
        super().__init__(Choices(language.schema, arguments, results), len(words), width, dropout)
        self._word_ids = {word: index for index, word in enumerate(words, 1)}

    def word_ids(self, question: str) -> list[int]:
        words = question_words(question)
        if known := [self._word_ids[word] for word in words if word in self._word_ids]:
            return known
        raise RecordError("the parser knows none of the question's words")

    def encode(self, question: str, program: Program) -> dict[str, NDArray[np.int64]]:
        """A turn is the hole, the choice that opened it, and the one that fills it."""
        turns = [(*turn, choice) for turn, choice in self.choices.of(top_down(program))]
        return {"words": np.array(self.word_ids(question)), "turns": np.array(turns)}

    def loss(self, batch: Mapping[str, Tensor]) -> LossOutput:
        words, (holes, parents, choices) = batch["words"], batch["turns"].unbind(-1)
        previous = self.previous(F.pad(choices[:, :-1], (1, 0)))
        with torch.autocast("cpu", enabled=False):  # many CPUs have no half-precision LSTM
            question = self.question(self.words(words), words != 0)
            logits, *_ = self.decode(question, holes, parents, previous, (None, None))
        loss = F.cross_entropy(logits.mT, choices, ignore_index=0, reduction="sum") / len(words)
        right = ((logits.argmax(-1) == choices) | (choices == 0)).all(1)
        return LossOutput(loss, right.float().mean())

    @torch.no_grad()
    def parse(self, questions: Sequence[str]) -> list[ParsedQuestion]:
        if not self._word_ids:
            raise NeurosymError(
                "the sequence parser has to be trained, with the preset clevr-parser"
            )
        device = self.allowed.device
        rows = [torch.tensor(self.word_ids(each)) for each in questions]
        words = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)
        question = self.question(self.words(words), words != 0)
        derivations = [Derivation(self.choices) for _ in questions]
        previous = [0] * len(questions)
        states: States = None, None
        while not all(each.finished for each in derivations):
            turns = [(*each.turn, last) for each, last in zip(derivations, previous, strict=True)]
            holes, parents, lasts = torch.tensor(turns, device=device)[:, None].unbind(-1)
            logits, _, states = self.decode(question, holes, parents, self.previous(lasts), states)
            for index, (each, scores) in enumerate(
                zip(derivations, logits[:, 0].tolist(), strict=True)
            ):
                if not each.finished:
                    previous[index] = max(each.options(), key=scores.__getitem__)
                    each.choose(previous[index])
        return [
            ParsedQuestion(each.program(), self._unknown_words(text))
            for each, text in zip(derivations, questions, strict=True)
        ]

    def _unknown_words(self, question: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(w for w in split_words(question) if w not in self._word_ids))
