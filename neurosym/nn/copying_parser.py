"""A question parser for open vocabulary: it copies arguments from the question."""

import functools
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from neurosym.language.english import singular
from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion
from neurosym.language.program import Program
from neurosym.nn.derivation import Choices, Derivation, Symbol, top_down
from neurosym.nn.loss import LossOutput
from neurosym.nn.typed_decoder import Question, States, TypedDecoder, question_words

_COPY = Symbol("argument", "<copy>")
_LONGEST = 5  # words in an argument


class CopyingParser(TypedDecoder):
    """An argument is a span of the question, or else a known word, as "grey" stands for ``gray``.

    A word is read as hashes of itself, its start and its end, so no word is unknown to it.

    Args:
        arguments: The arguments that it can write without copying.
        results: The types that its programs may end in, besides those that are read as a class.
        singular_types: The types whose copied words are put in the singular.
        buckets: The rows of its table of hashes.
        word_noise: The share of copied words that training hides, so that it learns to tell them
            from their neighbours alone.
    """

    def __init__(
        self,
        language: Language,
        *,
        arguments: tuple[str, ...] = (),
        results: tuple[str, ...] = (),
        singular_types: tuple[str, ...] = (),
        buckets: int = 8192,
        width: int = 128,
        dropout: float = 0.1,
        word_noise: float = 0.12,
    ) -> None:
        choices = Choices(language.schema, [_COPY.name, *arguments], results)
        super().__init__(choices, buckets, width, dropout)
        self._copy, self._buckets, self._noise = choices.indices.get(_COPY), buckets, word_noise
        self._in_singular = [hole.name in singular_types for hole in choices.holes]
        self.point = nn.Linear(2 * width, 2 * width)
        self.lengths = nn.Linear(2 * width, _LONGEST)
        self.copied = nn.Linear(2 * width, width)

    def encode(self, question: str, program: Program) -> dict[str, NDArray[np.generic]]:
        """``"spans"``, ``(turn, word, length)``, marks all that give a turn's argument."""
        words, symbols = question_words(question), list(top_down(program))
        spans = np.zeros((len(symbols), len(words), _LONGEST), bool)
        derivation = Derivation(self.choices)
        for turn, symbol in enumerate(symbols):
            hole = derivation.turn.hole
            if symbol.role == "argument" and self._copy in self.choices.allowed[hole]:
                length = symbol.name.count(" ")
                for start in range(len(words) - length) if length < _LONGEST else ():
                    spans[turn, start, length] = (
                        self._text(words, start, length, hole) == symbol.name
                    )
            symbols[turn] = _COPY if spans[turn].any() else symbol
            derivation.choose(self.choices.indices.get(symbols[turn], 0))
        turns = [(*turn, choice) for turn, choice in self.choices.of(symbols)]
        return {"words": self._hashes(words).numpy(), "turns": np.array(turns), "spans": spans}

    def loss(self, batch: Mapping[str, Tensor]) -> LossOutput:
        words, spans = batch["words"], batch["spans"].flatten(2)
        holes, parents, choices = batch["turns"].unbind(-1)
        with torch.autocast("cpu", enabled=False):  # many CPUs have no half-precision LSTM
            question = self._read(self._hidden(words, batch["spans"]) if self.training else words)
            made = self._made(question, choices, spans.byte().argmax(-1))
            previous = torch.cat([self.previous(torch.zeros_like(choices[:, :1])), made[:, :-1]], 1)
            logits, written, _ = self.decode(question, holes, parents, previous, (None, None))
            pointed = self._span_logits(question, written).log_softmax(-1)
        copies = spans.any(-1)
        loss = F.cross_entropy(logits.mT, choices, ignore_index=0, reduction="sum")
        loss = loss - pointed.where(spans, -1e4).logsumexp(-1).where(copies, 0.0).sum()
        found = spans.take_along_dim(pointed.argmax(-1, keepdim=True), -1)[..., 0] | ~copies
        right = (((logits.argmax(-1) == choices) & found) | (choices == 0)).all(1)
        return LossOutput(loss / len(words), right.float().mean())

    @torch.no_grad()
    def parse(self, questions: Sequence[str]) -> list[ParsedQuestion]:
        texts, device = list(map(question_words, questions)), self.allowed.device
        words = nn.utils.rnn.pad_sequence(list(map(self._hashes, texts)), batch_first=True)
        question = self._read(words.to(device))
        derivations = [Derivation(self.choices) for _ in questions]
        previous = self.previous(torch.zeros(len(texts), 1, dtype=torch.long, device=device))
        states: States = None, None
        while not all(each.finished for each in derivations):
            turns = torch.tensor([each.turn for each in derivations], device=device)
            logits, written, states = self.decode(
                question, turns[:, :1], turns[:, 1:], previous, states
            )
            spans = self._span_logits(question, written).argmax(-1)
            made = list(
                map(self._advance, derivations, texts, logits[:, 0].tolist(), spans[:, 0].tolist())
            )
            previous = self._made(question, torch.tensor(made, device=device)[:, None], spans)
        return [ParsedQuestion(each.program()) for each in derivations]

    def _advance(
        self, derivation: Derivation, words: list[str], logits: list[float], span: int
    ) -> int:
        if derivation.finished:
            return 0
        choice = max(derivation.options(), key=logits.__getitem__)
        copied = self._text(words, *divmod(span, _LONGEST), derivation.turn.hole)
        derivation.choose(choice, copied if choice == self._copy else None)
        return choice

    def _text(self, words: Sequence[str], start: int, more: int, hole: int) -> str:
        text = " ".join(words[start : start + more + 1])
        return singular(text) if self._in_singular[hole] else text

    def _hashes(self, words: Sequence[str]) -> Tensor:
        return torch.tensor(list(map(_hashes, words))) % self._buckets + 1

    def _hidden(self, words: Tensor, spans: Tensor) -> Tensor:
        """A hidden word keeps its end, which tells a plural or a participle."""
        starts = spans.any(1)
        ends = sum(
            F.pad(starts[..., more], (more, 0))[:, : words.shape[1]] for more in range(_LONGEST)
        )
        hide = (starts.any(-1) | (ends > 0)) & (
            torch.rand_like(words[..., 0].float()) < self._noise
        )
        noise = F.pad(torch.randint_like(words[..., :2], self._buckets) + 1, (0, 1))
        return noise.where(hide[..., None] & (noise > 0), words)

    def _read(self, words: Tensor) -> Question:
        return self.question(self.words(words).sum(2) / 3**0.5, words[..., 0] != 0)

    def _span_logits(self, question: Question, written: Tensor) -> Tensor:
        """``(batch, turn, word * length)``."""
        starts, ends = (each @ question.states.mT / 8 for each in self.point(written).chunk(2, -1))
        ends = F.pad(ends.where(question.present[:, None], -1e4), (0, _LONGEST - 1), value=-1e4)
        logits: Tensor = (
            starts[..., None] + ends.unfold(-1, _LONGEST, 1) + self.lengths(written)[:, :, None]
        )
        return logits.flatten(2)

    def _made(self, question: Question, choices: Tensor, spans: Tensor) -> Tensor:
        """What the next turn is told of each choice, and of the span if that was copied."""
        start = spans // _LONGEST
        ends = (
            question.states.take_along_dim(each[..., None], 1)
            for each in (start, start + spans % _LONGEST)
        )
        copied = self.copied(torch.cat(list(ends), -1)) * (choices == (self._copy or -1))[..., None]
        made: Tensor = self.previous(choices) + copied
        return made


@functools.lru_cache(maxsize=2**16)
def _hashes(word: str) -> tuple[int, ...]:
    pieces = f"<{word}>", f"<{word[:4]}", f"{word[-3:]}>"
    return tuple(zlib.crc32(each.encode(errors="replace")) for each in pieces)
