"""A question parser: LSTMs with attention, which can choose only what the signatures allow."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, split_words
from neurosym.language.program import Program
from neurosym.nn.derivation import Choices, Derivation
from neurosym.nn.loss import LossOutput
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError, RecordError

MAX_WORDS = 500
_SHARPNESS = 0.35  # an LSTM's states are small, so the usual scale would blur attention

_State: TypeAlias = tuple[Tensor, Tensor] | None


class _Question(NamedTuple):
    states: Tensor
    present: Tensor


class SequenceParser(nn.Module):
    """Writes a program top down, told at each turn which hole it fills and what opened it.

    Args:
        words: The words of questions that it knows. It skips any other.
        arguments: The arguments that it can write where a type leaves them open.
        results: The types that its programs may end in, besides those that are read as a class.
    """

    allowed: Tensor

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
        super().__init__()
        require_positive(width=width)
        require_within("dropout", dropout, 0, 1)
        self._word_ids = {word: index for index, word in enumerate(words, 1)}  # 0 is padding
        self._choices = choices = Choices(language.schema, arguments, results)
        allowed = torch.zeros(len(choices.holes), len(choices.symbols), dtype=torch.bool)
        for hole, options in enumerate(choices.allowed):
            allowed[hole, options] = True
        self.register_buffer("allowed", allowed, persistent=False)

        self.drop = nn.Dropout(dropout)
        self.words = nn.Embedding(len(words) + 1, width)
        self.read = nn.ModuleList(_BothWays(width) for _ in range(2))
        self.holes = nn.Embedding(len(choices.holes), width)
        self.parents = nn.Embedding(len(choices.symbols), width)
        self.previous = nn.Embedding(len(choices.symbols), width)
        self.glance = _Attend(width, width)
        self.write = _Attend(2 * width, width)
        self.choose = nn.Sequential(
            nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, len(choices.symbols))
        )

    def word_ids(self, question: str) -> list[int]:
        words = split_words(question)
        if not words:
            raise RecordError("the question is empty")
        if len(words) > MAX_WORDS:
            raise RecordError(f"the question is over the limit of {MAX_WORDS} words")
        if known := [self._word_ids[word] for word in words if word in self._word_ids]:
            return known
        raise RecordError("the parser knows none of the question's words")

    def encode(self, question: str, program: Program) -> dict[str, NDArray[np.int64]]:
        """A turn is the hole, the choice that opened it, and the one that fills it."""
        turns = [(*turn, choice) for turn, choice in self._choices.of(program)]
        return {"words": np.array(self.word_ids(question)), "turns": np.array(turns)}

    def loss(self, batch: Mapping[str, Tensor]) -> LossOutput:
        words, (holes, parents, choices) = batch["words"], batch["turns"].unbind(-1)
        previous = F.pad(choices[:, :-1], (1, 0))
        with torch.autocast("cpu", enabled=False):  # many CPUs have no half-precision LSTM
            logits, _ = self._logits(self._encode(words), holes, parents, previous, (None, None))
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
        question = self._encode(nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device))
        derivations = [Derivation(self._choices) for _ in questions]
        previous = [0] * len(questions)
        states: tuple[_State, _State] = None, None
        while not all(each.finished for each in derivations):
            turns = [(*each.turn, last) for each, last in zip(derivations, previous, strict=True)]
            holes, parents, lasts = torch.tensor(turns, device=device)[:, None].unbind(-1)
            logits, states = self._logits(question, holes, parents, lasts, states)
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

    def _encode(self, words: Tensor) -> _Question:
        states, present = self.words(words), words != 0
        for layer in self.read:
            states = states + layer(self.drop(states), present)
        return _Question(self.drop(states), present)

    def _logits(
        self,
        question: _Question,
        holes: Tensor,
        parents: Tensor,
        previous: Tensor,
        states: tuple[_State, _State],
    ) -> tuple[Tensor, tuple[_State, _State]]:
        # The second LSTM reads what the first attended to, and so knows how far it has come.
        told = (self.holes(holes) + self.parents(parents) + self.previous(previous)) / 2
        glanced, first = self.glance(self.drop(told), question, states[0])
        written, second = self.write(glanced, question, states[1])
        logits: Tensor = self.choose(self.drop(written))
        return logits.masked_fill(~self.allowed[holes], -1e4), (first, second)


class _BothWays(nn.Module):
    """A bidirectional LSTM that never reads padding, and is faster than one on packed input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, width, batch_first=True)
        self.back = nn.LSTM(width, width, batch_first=True)
        self.mix = nn.Linear(2 * width, width)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        places = torch.arange(states.shape[1], device=states.device)
        mirror = ((present.sum(1, keepdim=True) - 1 - places) % states.shape[1])[..., None]
        back = self.back(states.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        mixed: Tensor = self.mix(torch.cat([self.ahead(states)[0], back], -1))
        return mixed


class _Attend(nn.Module):
    """An LSTM's states, each beside what it finds in the question."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.recur = nn.LSTM(inputs, width, batch_first=True)
        self.query = nn.Linear(width, width)

    def forward(self, inputs: Tensor, question: _Question, state: _State) -> tuple[Tensor, _State]:
        hidden, state = self.recur(inputs, state)
        words, visible = question.states, question.present[:, None]
        found = F.scaled_dot_product_attention(
            self.query(hidden), words, words, visible, scale=_SHARPNESS
        )
        return torch.cat([hidden, found], -1), state
