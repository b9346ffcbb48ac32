"""All that a model of photographs knows without looking."""

import itertools
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.devices import uploaded
from neurosym.engine.vocabulary import Vocabulary
from neurosym.nn.derived import Derived
from neurosym.nn.photos.facts import Facts
from neurosym.nn.photos.lexicon import MEANING, MEANING_SCALE, UNKNOWN, Lexicon, meaning, projected
from neurosym.nn.precision import full_precision
from neurosym.nn.probabilistic.concepts import Objects, Words

_KIN = 8


class Knowledge(nn.Module):
    """Words, facts about them, and a short learned code of each for the priors to share."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        facts: Iterable[str],
        models: tuple[str, str],
        rank: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.lexicon = Lexicon([*vocabulary.words[2:], *vocabulary.answers], *models)
        self.facts = Facts(facts, self.lexicon.ids)
        answers = [self.lexicon.ids[each] for each in vocabulary.answers]
        self._answers = nn.Buffer(torch.tensor(answers), persistent=False)
        self._answer_words, self._kin = Derived[Words](), Derived[tuple[Tensor, Tensor]]()
        self.shorten, self.drop = nn.Linear(MEANING, rank), nn.Dropout(dropout)

    def answers(self) -> Words:
        return self._answer_words(lambda: self.lexicon.numbered(self._answers), self.lexicon.table)

    def kin(self, words: Words) -> tuple[Tensor, Tensor]:
        """``(batch, kin)``: the ids of the answers that are nearest in meaning, and weights."""
        if (words.ids == UNKNOWN).any():
            return self._nearest(words)
        ids, weights = self._kin(lambda: self._nearest(self.lexicon.whole()), self.lexicon.table)
        return ids[words.ids], weights[words.ids]

    def _nearest(self, words: Words) -> tuple[Tensor, Tensor]:
        nearest = likeness(words, self.answers()).topk(min(_KIN, len(self._answers)))
        return self._answers[nearest.indices], (4 * nearest.values).softmax(-1)

    def code(self, words: Words) -> Tensor:
        return projected(self.shorten, words)

    def fit(self, probes: Tensor, words: Words) -> Tensor:
        """``(batch, word)``: each row's product with the words' codes, which are never made."""
        directions = MEANING_SCALE * probes @ self.shorten.weight
        return products(directions, meaning(words)) + (probes @ self.shorten.bias)[:, None]

    def description(self, objects: Objects) -> Tensor:
        """``(batch, 5 * rank)``: the codes of all that has been said of a set."""
        name, attribute, relation, anchor = map(self.code, objects[1:5])
        directed = relation * (2 * objects.is_subject[:, None] - 1)
        description: Tensor = self.drop(
            torch.cat([name, attribute, relation, directed, anchor], -1)
        )
        return description

    def with_others(
        self, texts: Sequence[str], others: Sequence[list[int]]
    ) -> tuple[Words, Tensor]:
        """``(batch, word)``: each row's word and then its others, and which are not padding."""
        size, own = max(1, *map(len, others)), self.lexicon.words(texts)
        rows = [[0, *row] + [0] * (size - len(row)) for row in others]
        ids = uploaded(itertools.chain(*rows), own.ids.device).view(len(rows), -1)
        words, real = self.lexicon.numbered(ids), F.pad(ids[:, 1:] > 0, (1, 0), value=True)
        words.ids[:, 0], words.embeddings[:, 0] = own
        return words, real


def among_kin(counts: Tensor, nearness: Tensor) -> Tensor:
    """``(batch, word)`` log-counts from ``(batch, kin, word)`` counts, weighted by nearness."""
    with full_precision(counts.device):  # counts may be beyond float16's range
        return (4 * nearness.float()[:, None] @ counts)[:, 0].log1p()


def products(vectors: Tensor, words: Tensor) -> Tensor:
    """``(batch, word)``, from ``(batch, width)`` and ``([batch,] word, width)``."""
    return vectors @ words.T if words.ndim == 2 else (vectors[:, None] @ words.mT)[:, 0]


def likeness(one: Words, several: Words) -> Tensor:
    """``(batch, word)``: the cosines of their meanings."""
    return products(meaning(one), meaning(several))
