"""All that a model of photographs knows without looking."""

from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.vocabulary import Vocabulary
from neurosym.nn.photos.facts import Facts
from neurosym.nn.photos.lexicon import MEANING, Lexicon, meaning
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
        self.shorten, self.drop = nn.Linear(MEANING, rank), nn.Dropout(dropout)

    def answers(self) -> Words:
        return self.lexicon.numbered(self._answers)

    def kin(self, words: Words) -> tuple[Tensor, Tensor]:
        """``(..., kin)``: the ids of the answers that are nearest in meaning, and their weights."""
        meanings = self.lexicon.table[self._answers, -MEANING:].float()
        nearest = (words.embeddings[..., -MEANING:] @ meanings.T).topk(min(_KIN, len(meanings)))
        return self._answers[nearest.indices], (4 * nearest.values).softmax(-1)

    def code(self, words: Words) -> Tensor:
        code: Tensor = self.shorten(meaning(words))
        return code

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
        ids = torch.tensor(rows, device=own.ids.device)
        words, real = self.lexicon.numbered(ids), F.pad(ids[:, 1:] > 0, (1, 0), value=True)
        words.ids[:, 0], words.embeddings[:, 0] = own
        return words, real


def products(vectors: Tensor, words: Tensor) -> Tensor:
    """``(batch, word)``, from ``(batch, width)`` and ``([batch,] word, width)``."""
    return (vectors[:, None] @ words.mT)[:, 0]


def likeness(one: Words, several: Words) -> Tensor:
    """``(batch, word)``: the cosines of their meanings."""
    return products(one.embeddings[..., -MEANING:], several.embeddings[..., -MEANING:])
