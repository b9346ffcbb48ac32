"""What the question parsers share: LSTMs with attention, held to what the signatures allow."""

from typing import NamedTuple, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.language.parsers import split_words
from neurosym.nn.derivation import Choices
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import RecordError

MAX_WORDS = 500
_SHARPNESS = 0.35  # an LSTM's states are small, so the usual scale would blur attention

_State: TypeAlias = tuple[Tensor, Tensor] | None
States: TypeAlias = tuple[_State, _State]


class Question(NamedTuple):
    states: Tensor
    present: Tensor


def question_words(question: str) -> list[str]:
    if not (words := split_words(question)):
        raise RecordError("the question is empty")
    if len(words) > MAX_WORDS:
        raise RecordError(f"the question is over the limit of {MAX_WORDS} words")
    return words


class TypedDecoder(nn.Module):
    """Writes a program top down, told at each turn which hole it fills and what opened it.

    Its table of ``words`` has a row for padding, and then so many more.
    """

    allowed: Tensor

    def __init__(self, choices: Choices, words: int, width: int, dropout: float) -> None:
        super().__init__()
        require_positive(width=width)
        require_within("dropout", dropout, 0, 1)
        self.choices = choices
        self.register_buffer("allowed", torch.tensor(choices.allowed_table()), persistent=False)

        self.drop = nn.Dropout(dropout)
        self.words = nn.Embedding(words + 1, width)
        self.read = nn.ModuleList(_BothWays(width) for _ in range(2))
        self.holes = nn.Embedding(len(choices.holes), width)
        self.parents = nn.Embedding(len(choices.symbols), width)
        self.previous = nn.Embedding(len(choices.symbols), width)
        self.glance = _Attend(width, width)
        self.write = _Attend(2 * width, width)
        self.choose = nn.Sequential(
            nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, len(choices.symbols))
        )

    def question(self, embedded: Tensor, present: Tensor) -> Question:
        for layer in self.read:
            embedded = embedded + layer(self.drop(embedded), present)
        return Question(self.drop(embedded), present)

    def decode(
        self, question: Question, holes: Tensor, parents: Tensor, previous: Tensor, states: States
    ) -> tuple[Tensor, Tensor, States]:
        """Each turn's logits, and the vector that they came from. ``previous`` is embedded."""
        # The second LSTM reads what the first attended to, and so knows how far it has come.
        told = (self.holes(holes) + self.parents(parents) + previous) / 2
        glanced, first = self.glance(self.drop(told), question, states[0])
        written, second = self.write(glanced, question, states[1])
        logits: Tensor = self.choose(self.drop(written))
        return logits.masked_fill(~self.allowed[holes], -1e4), written, (first, second)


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

    def forward(self, inputs: Tensor, question: Question, state: _State) -> tuple[Tensor, _State]:
        hidden, state = self.recur(inputs, state)
        words, visible = question.states, question.present[:, None]
        found = F.scaled_dot_product_attention(
            self.query(hidden), words, words, visible, scale=_SHARPNESS
        )
        return torch.cat([hidden, found], -1), state
