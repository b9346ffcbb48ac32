"""A question parser that composes: each symbol of a program is read off one place in the question.

It is a hidden Markov model over those places (Wu and Cotterell 2019). It sees a few words around a
place, and remembers only the last place and symbol. So it cannot learn a whole question's pattern
by heart, and reads a phrase alike wherever that stands. Nor can it tell what it has read already,
so each finished program is checked against the question's words as a whole.
"""

import difflib
import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, Ranking, ScoredProgram, split_words
from neurosym.language.program import Program
from neurosym.nn.aligned_search import Hypothesis, beam_search
from neurosym.nn.derivation import START, Choices, Derivation, top_down
from neurosym.nn.loss import LossOutput
from neurosym.nn.program_contents import Pair, ProgramContents
from neurosym.nn.typed_decoder import question_words
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.chunks import chunks
from neurosym.support.errors import NeurosymError, RecordError

_UNKNOWN, _EDGE, _FIRST_WORD = 1, 2, 3
_REACH = 12  # jumps of more words than this look alike, but for a cost by length
_FIRST_COSTS = -2.0, -6.0  # of a jump ahead and of one back, for every four words
_NEVER = -1e4
_LIKE_A_TYPO, _SHORT_WORD = 0.8, 4
_NAMING = 4.0  # the first bonus, in logits, for a symbol at a word that stands for it
_BEAM, _WIDE_BEAM = 4, 32
_DOUBTFUL = -4.0  # the score below which a program may be worse than one that the beam has dropped
_AT_ONCE = 16  # questions of about one length


class AligningParser(nn.Module):
    """It chooses each argument from a list, and reads a mistyped word as the nearest known one.

    Args:
        words: The words of questions that it knows.
        arguments: The arguments that it can write where a type leaves them open.
        results: The types that its programs may end in, besides those that are read as a class.
        window: How many words it sees on each side of a place.
        gist: Let it also see a summary of the whole question, and more of the program so far.
            People's looser sentences need that, though it lets the parser learn patterns by heart.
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
        self._words, self._noise, self._gist = words, word_noise, gist
        self.register_buffer("allowed", torch.tensor(choices.allowed_table()), persistent=False)

        self.words = nn.Embedding(_FIRST_WORD + len(words), width, padding_idx=_UNKNOWN)
        self.drop = nn.Dropout(dropout)
        self.read = nn.ModuleList(_Neighbours(width) for _ in range(window))
        if gist:
            self.read.insert(window // 2, _Gist(width))
        holes, symbols = len(choices.holes), len(choices.symbols)
        told = (holes, symbols, symbols, holes) if gist else (holes, symbols)
        self.told = nn.ModuleList(nn.Embedding(size, width) for size in told)
        self.roles, self.turn = nn.Linear(width, 3 * width), nn.Linear(width, 2 * width)
        self.aim = nn.Linear(width, width + 2 * _REACH + 3)
        self.choose = nn.Linear(width, symbols)
        self.contents = ProgramContents(_FIRST_WORD + len(words), symbols)
        self.naming = nn.Parameter(torch.ones(symbols))
        with torch.no_grad():  # it starts by reading on, and seldom far
            self.aim.weight.mul_(0.1)
            self.aim.bias[-2:] = torch.tensor(_FIRST_COSTS)

    def encode(self, question: str, program: Program) -> dict[str, NDArray[np.int64]]:
        """A turn is what the parser is told, and then the choice that was made."""
        derivation, turns = Derivation(self.choices), []
        made = [choice for _, choice in self.choices.of(top_down(program))]
        for index, choice in enumerate(made):
            turns.append((*self._told(derivation, made[:index]), choice))
            derivation.choose(choice)
        return {"words": np.array(self._ids(question)), "turns": np.array(turns)}

    def prepare(self, pairs: Iterable[Mapping[str, NDArray[np.generic]]]) -> None:
        self.contents.fit([Pair(e["words"].tolist(), e["turns"][:, -1].tolist()) for e in pairs])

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
        ids = [self._ids(each) for each in questions]
        found = dict[int, list[Hypothesis]]()
        waiting = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        for size in (_BEAM, _WIDE_BEAM):
            for some in chunks(waiting, _AT_ONCE):
                beams = self._search([ids[index] for index in some], max(size, count))
                found.update(zip(some, beams, strict=True))
            waiting = [index for index in waiting if found[index][0].score < _DOUBTFUL]
        return [
            Ranking([_scored(each) for each in found[index][:count]], self._unknown_words(text))
            for index, text in enumerate(questions)
        ]

    def _search(self, ids: Sequence[list[int]], size: int) -> list[list[Hypothesis]]:
        rows = [torch.tensor(each, device=self.allowed.device) for each in ids]
        words = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        states, present = self._read(words), words != 0

        def extend(growing: Sequence[Hypothesis]) -> Tensor:
            turns = [(each.question, *self._told(each.derivation, each.made)) for each in growing]
            distinct, which = torch.unique(words.new_tensor(turns), dim=0, return_inverse=True)
            own, told = distinct[:, 0], distinct[:, 1:]
            jumps, symbols = self._step(states[own], present[own], told)
            places = _moved(torch.stack([each.places for each in growing]), jumps[which])
            return places[..., None] + symbols[which]

        def penalize(finished: Sequence[Hypothesis]) -> list[float]:
            return self.contents.penalties([Pair(ids[e.question], e.made) for e in finished])

        return beam_search(self.choices, _start(present), extend, penalize, size)

    def _told(self, derivation: Derivation, made: Sequence[int]) -> tuple[int, ...]:
        """The hole and the last choice; and for the gist, the hole's parent and the next hole."""
        previous = made[-1] if made else 0
        if self._gist:
            return *derivation.turn, previous, derivation.next_turn.hole
        return derivation.turn.hole, previous

    def _read(self, words: Tensor) -> Tensor:
        """For each place, vectors to leave it, arrive at it and say its symbol; and a bias."""
        states: Tensor = self.words(words)
        for layer in self.read:
            states = states + layer(self.drop(states), words != 0)
        roles = self.roles(F.layer_norm(states, states.shape[-1:]))
        named = _NAMING * self.naming * self.contents.lexicon[words].clamp(0, 1).square()
        return torch.cat([roles, named.to(roles)], -1)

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
        strange = [each for each in split_words(question) if each not in self._word_ids]
        return tuple(dict.fromkeys(w for w in strange if not _plain_slip(w, self._as_known(w))))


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


@functools.lru_cache(maxsize=4096)
def _meant(typed: str, words: tuple[str, ...]) -> str:
    swaps = (typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1))
    near = difflib.get_close_matches(typed, words, 1, _LIKE_A_TYPO)
    return next(itertools.chain(filter(words.__contains__, swaps), near), "")


def _plain_slip(typed: str, meant: str) -> bool:
    """Not so "tree" for "three", or "horse" for "those", which may well be words of their own."""
    return len(typed) > _SHORT_WORD and typed[0] == meant[:1]


def _scored(finished: Hypothesis) -> ScoredProgram:
    return ScoredProgram(finished.derivation.program(), math.exp(finished.score))


def _start(present: Tensor) -> Tensor:
    return F.pad(torch.full_like(present[:, 1:], _NEVER, dtype=torch.float), (1, 0))


def _moved(places: Tensor, jumps: Tensor) -> Tensor:
    return (places[..., None] + jumps).logsumexp(1)
