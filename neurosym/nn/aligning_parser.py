"""A question parser that composes: each symbol of a program is read off one place in the question.

It is a hidden Markov model over those places (Wu and Cotterell 2019). It sees a few words around a
place, and remembers only the last place and symbol. So it cannot learn a whole question's pattern
by heart, and reads a phrase alike wherever that stands.
"""

import difflib
import functools
import heapq
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from neurosym.language.english import singular
from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, Ranking, ScoredProgram, split_words
from neurosym.language.program import Program
from neurosym.nn.derivation import START, Choices, Derivation, Symbol, top_down
from neurosym.nn.loss import LossOutput
from neurosym.nn.typed_decoder import question_words
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError, RecordError

T = TypeVar("T")

_UNKNOWN, _EDGE, _FIRST_WORD = 1, 2, 3
_REACH = 12  # jumps of more words than this look alike, but for a cost by length
_FIRST_COSTS = -2.0, -6.0  # of a jump ahead and of one back, for every four words
_NEVER = -1e4
_LIKE_A_TYPO = 0.8
_FAINT = 0.1
_NAMING = 6.0  # the first bonus, in logits, for a symbol at a word that names it
_BEAM = 4
_HOPELESS = 4.0  # with the beam's size: how far behind, in log-probability, a derivation is dropped
_AT_ONCE = 16  # questions of about one length, in training


class _Hypothesis(NamedTuple):
    """``places`` has the log-probability of its symbols and of each place that the last is at."""

    score: float
    question: int
    derivation: Derivation
    previous: int
    places: Tensor

    def scored(self) -> ScoredProgram:
        return ScoredProgram(self.derivation.program(), math.exp(self.score))


class AligningParser(nn.Module):
    """It chooses each argument from a list, and reads a mistyped word as the nearest known one.

    Args:
        words: The words of questions that it knows.
        arguments: The arguments that it can write where a type leaves them open.
        results: The types that its programs may end in, besides those that are read as a class.
        window: How many words it sees on each side of a place.
        gist: Let each place also see a summary of the whole question. People's looser sentences
            need it, though it lets the parser learn patterns by heart.
        word_noise: The share of words that training hides, to learn to read past unknown ones.
    """

    allowed: Tensor

    def __init__(
        self,
        language: Language,
        *,
        words: tuple[str, ...] = (),
        arguments: tuple[str, ...] = (),
        results: tuple[str, ...] = (),
        width: int = 64,
        window: int = 4,
        gist: bool = False,
        dropout: float = 0.1,
        word_noise: float = 0.02,
    ) -> None:
        super().__init__()
        require_positive(width=width, window=window)
        require_within("dropout", dropout, 0, 1)
        require_within("word_noise", word_noise, 0, 1)
        self.choices = choices = Choices(language.schema, arguments, results)
        self._word_ids = {word: index for index, word in enumerate(words, _FIRST_WORD)}
        self._words, self._noise = words, word_noise
        self.register_buffer("allowed", torch.tensor(choices.allowed_table()), persistent=False)

        # A word starts out like an unknown one, so that it is read with doubt until it is learned.
        self.words = nn.Embedding(_FIRST_WORD + len(words), width, padding_idx=_UNKNOWN)
        self.words.weight.data *= _FAINT
        self.drop = nn.Dropout(dropout)
        self.read = nn.ModuleList(_Neighbours(width) for _ in range(window))
        if gist:
            self.read.insert(window // 2, _Gist(width))
        holes, symbols = len(choices.holes), len(choices.symbols)
        self.told = nn.ModuleList(nn.Embedding(n, width) for n in (holes, symbols, symbols, holes))
        self.roles, self.turn = nn.Linear(width, 3 * width), nn.Linear(width, 2 * width)
        self.aim = nn.Linear(width, width + 2 * _REACH + 3)
        self.choose = nn.Linear(width, symbols)
        self.register_buffer("names", _names(words, choices), persistent=False)
        self.naming = nn.Parameter(torch.full((symbols,), _NAMING))
        with torch.no_grad():  # it starts by reading on, and seldom far
            self.aim.weight.mul_(0.1)
            self.aim.bias[-2:] = torch.tensor(_FIRST_COSTS)

    def encode(self, question: str, program: Program) -> dict[str, NDArray[np.int64]]:
        """A turn is what `_told` gives, and then the choice that was made."""
        derivation, turns, previous = Derivation(self.choices), [], 0
        for _, choice in self.choices.of(top_down(program)):
            turns.append((*_told(derivation, previous), choice))
            derivation.choose(previous := choice)
        return {"words": np.array(self._ids(question)), "turns": np.array(turns)}

    def loss(self, batch: Mapping[str, Tensor]) -> LossOutput:
        words, told, choices = batch["words"], batch["turns"][..., :-1], batch["turns"][..., -1]
        if self.training:
            hidden = (torch.rand_like(words.float()) < self._noise) & (words >= _FIRST_WORD)
            words = words.masked_fill(hidden, _UNKNOWN)
        lengths = (words != 0).sum(1)
        totals = torch.cat(
            [
                self._log_likelihoods(words[some, : lengths[some].max()], told[some], choices[some])
                for some in torch.split(lengths.argsort(stable=True), _AT_ONCE)
            ]
        )
        return LossOutput(-totals.mean(), (totals > math.log(0.5)).float().mean())

    def _log_likelihoods(self, words: Tensor, told: Tensor, choices: Tensor) -> Tensor:
        """The forward algorithm, which sums over all alignments."""
        states, present = self._read(words), words != 0
        # Only the turns that are no padding are worked out, which are about half.
        rows, turns = (choices != 0).nonzero(as_tuple=True)
        jumps, symbols = self._step(states[rows], present[rows], told[rows, turns])
        said = symbols.take_along_dim(choices[rows, turns, None, None], -1)[..., 0]
        order = turns.argsort(stable=True)
        by_turn = (
            each[order].split_with_sizes(turns.bincount().tolist()) for each in (rows, jumps, said)
        )
        places = _start(present)
        for own, jump, fit in zip(*by_turn, strict=True):
            places = places.index_copy(0, own, _moved(places[own], jump) + fit)
        return places.logsumexp(1)

    def parse(self, questions: Sequence[str]) -> list[ParsedQuestion]:
        ranked = self.rank(questions, 1)
        return [ParsedQuestion(best.program, unknown) for (best,), unknown in ranked]

    @torch.no_grad()
    def rank(self, questions: Sequence[str], count: int) -> list[Ranking]:
        if not self._word_ids:
            raise NeurosymError("the aligning parser has to be trained, as by clevr-parser")
        ids = [torch.tensor(self._ids(each)) for each in questions]
        words = nn.utils.rnn.pad_sequence(ids, batch_first=True).to(self.allowed.device)
        states, present, kept = self._read(words), words != 0, max(count, _BEAM)
        beams = [
            [_Hypothesis(0.0, index, Derivation(self.choices), 0, places)]
            for index, places in enumerate(_start(present))
        ]
        while growing := [each for beam in beams for each in beam if not each.derivation.finished]:
            beams = [[each for each in beam if each.derivation.finished] for beam in beams]
            for each in self._grown(growing, states, present, kept):
                beams[each.question].append(each)
            beams = [_pruned(beam, kept, lambda each: each.score) for beam in beams]
        return [
            Ranking([each.scored() for each in beam[:count]], self._unknown_words(text))
            for text, beam in zip(questions, beams, strict=True)
        ]

    def _grown(
        self, growing: Sequence[_Hypothesis], states: Tensor, present: Tensor, count: int
    ) -> list[_Hypothesis]:
        rows = [each.question for each in growing]
        told = [_told(each.derivation, each.previous) for each in growing]
        jumps, symbols = self._step(states[rows], present[rows], states.new_tensor(told).long())
        joint = _moved(torch.stack([each.places for each in growing]), jumps)[..., None] + symbols
        grown = []
        for old, places, scores in zip(growing, joint, joint.logsumexp(1).tolist(), strict=True):
            for choice in _pruned(old.derivation.options(), count, scores.__getitem__):
                after = old.derivation.after(choice)
                grown.append(
                    _Hypothesis(scores[choice], old.question, after, choice, places[:, choice])
                )
        return grown

    def _read(self, words: Tensor) -> Tensor:
        """For each place, vectors to leave it, arrive at it and say its symbol; and a bias."""
        states: Tensor = self.words(words)
        for layer in self.read:
            states = states + layer(self.drop(states), words != 0)
        roles = self.roles(F.layer_norm(states, states.shape[-1:]))
        return torch.cat([roles, (self.naming * self.get_buffer("names")[words]).to(roles)], -1)

    def _step(self, states: Tensor, present: Tensor, told: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities: ``(batch, from, to)`` of a jump, and ``(batch, place, symbol)``."""
        embedded = sum(table(each) for table, each in zip(self.told, told.unbind(1), strict=True))
        for_jump, for_symbol = self.turn(self.drop(embedded / 2))[:, None].chunk(2, -1)
        width = for_jump.shape[-1]
        leave, arrive, say, named = states.tensor_split([width, 2 * width, 3 * width], -1)
        aims = self.aim(F.gelu(leave + for_jump))
        places = torch.arange(states.shape[1], device=states.device)
        sought, by_offset, costs = aims.split([width, 2 * _REACH + 1, 2], -1)
        offsets = places - places[:, None]
        near = (offsets.clamp(-_REACH, _REACH) + _REACH).expand(len(states), -1, -1)
        lengths = costs[..., :1] * offsets.clamp(min=0) - costs[..., 1:] * offsets.clamp(max=0)
        jumps = sought @ arrive.mT / width**0.5 + by_offset.gather(2, near)
        # The first symbol may be anywhere. Jumps that were learned for it would settle too soon.
        jumps = (jumps + lengths / 4) * (told[:, 0, None, None] != START.hole)
        symbols = self.choose(F.gelu(say + for_symbol)) + named
        symbols = symbols.where(self.allowed[told[:, 0], None], _NEVER).float()
        clarity = symbols.logsumexp(-1)  # a place that has something to say draws the jump
        jumps = (jumps + clarity[:, None]).where(present[:, None], _NEVER)
        return jumps.log_softmax(-1), symbols - clarity[..., None]

    def _ids(self, question: str) -> list[int]:
        ids = [
            self._word_ids.get(self._as_known(each), _UNKNOWN) for each in question_words(question)
        ]
        if set(ids) == {_UNKNOWN}:
            raise RecordError("the parser knows none of the question's words")
        return [_EDGE, *ids, _EDGE]

    def _as_known(self, word: str) -> str:
        return word if word in self._word_ids else _meant(word, self._words)

    def _unknown_words(self, question: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(w for w in split_words(question) if not self._as_known(w)))


class _Neighbours(nn.Module):
    """What the word on each side adds to a word."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(width), nn.Linear(2 * width, width)
        self.look = nn.Conv1d(width, 2 * width, 3, padding=1)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        added: Tensor = self.mix(F.gelu(self.look((self.norm(states) * present[..., None]).mT).mT))
        return added


class _Gist(nn.Module):
    """What the words on the left, and those on the right, add to a word, however far they are."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(width), nn.Linear(2 * width, width)
        self.look = nn.Linear(width, 2 * width)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        ahead, back = (self.look(self.norm(states)).relu() * present[..., None]).chunk(2, -1)
        seen = ahead.cummax(1).values, back.flip(1).cummax(1).values.flip(1)
        added: Tensor = self.mix(torch.cat(seen, -1))
        return added


def _names(words: Sequence[str], choices: Choices) -> Tensor:
    """``(word, symbol)``. "Red" names ``red`` and ``filter_color``; "less" names ``less_than``."""
    schema, spelt = choices.schema, ["" for _ in range(_FIRST_WORD)] + list(map(singular, words))

    def names(symbol: Symbol) -> set[str]:
        if symbol.role == "argument" or not symbol.name:
            return {symbol.name} - {""}
        types = schema.operations[symbol.name].arguments
        values = {value for name in types for value in schema.types[name].values}
        return values or set(symbol.name.split("_"))

    return torch.tensor([[word in own for word in spelt] for own in map(names, choices.symbols)]).T


@functools.lru_cache(maxsize=4096)
def _meant(typed: str, words: tuple[str, ...]) -> str:
    swaps = (typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1))
    near = difflib.get_close_matches(typed, words, 1, _LIKE_A_TYPO)
    return next(itertools.chain(filter(words.__contains__, swaps), near), "")


def _told(derivation: Derivation, previous: int) -> tuple[int, ...]:
    """The hole, the choice that opened it, the last choice, and the hole that waits after it."""
    return *derivation.turn, previous, derivation.next_turn.hole


def _start(present: Tensor) -> Tensor:
    return F.pad(torch.full_like(present[:, 1:], _NEVER, dtype=torch.float), (1, 0))


def _moved(places: Tensor, jumps: Tensor) -> Tensor:
    return (places[..., None] + jumps).logsumexp(1)


def _pruned(candidates: Sequence[T], count: int, score: Callable[[T], float]) -> list[T]:
    best = heapq.nlargest(count, candidates, key=score)
    return [each for each in best if score(each) > score(best[0]) - _HOPELESS - count]
