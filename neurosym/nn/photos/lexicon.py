"""The words that a model of photographs knows, and their embeddings."""

import functools
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules.lazy import LazyModuleMixin

from neurosym.nn.photos.words import TextEncoder, detector_text, embedder_text
from neurosym.nn.probabilistic.concepts import Words

UNKNOWN, ANY, IS_A, IS, MAY_BE, THERE, FORM_OF = range(1, 8)
MEANING = 192
"""The size of a word's meaning: the principal components of its two embeddings."""
MEANING_SCALE = 4.0

_RESERVED = "", "<unknown>", "<any>", "is a", "is", "may be", "there", "is a form of"


class Lexicon(LazyModuleMixin, nn.Module):
    """A word's embedding is the detector's, then the embedder's, and then its meaning.

    The table is filled at the first call, or from a checkpoint. Other words are embedded as they
    come, so that any word can be used.
    """

    def __init__(self, words: Iterable[str], detector: str, embedder: str) -> None:
        super().__init__()
        self.entries = [*_RESERVED, *sorted(set(words).difference(_RESERVED))]
        self.ids = {word: index for index, word in enumerate(self.entries)}
        self._encoders = detector_text(detector), embedder_text(embedder)
        self.table = nn.UninitializedBuffer(dtype=torch.float16)  # type: ignore[call-arg]
        self.mean, self.components = nn.UninitializedBuffer(), nn.UninitializedBuffer()

    @torch.no_grad()
    def initialize_parameters(self) -> None:
        if not self.has_uninitialized_params():
            return
        words = self.entries[len(_RESERVED) :]
        raw = torch.cat([each.vocabulary(words) for each in self._encoders], 1)
        axes = torch.linalg.svd(raw - raw.mean(0), full_matrices=False).Vh[:MEANING]
        _fill(self.mean, raw.mean(0))
        _fill(self.components, F.pad(axes, (0, 0, 0, MEANING - len(axes))))
        _fill(self.table, F.pad(self._completed(raw), (0, 0, len(_RESERVED), 0)))

    def forward(self) -> None:
        """Call it before the rest is used, so that the table is there."""

    def words(self, texts: Sequence[str]) -> Words:
        ids = [self.ids.get(each, UNKNOWN) for each in texts]
        words = self.numbered(torch.tensor(ids, device=self.table.device))
        for row, text in enumerate(texts):
            if text not in self.ids:
                words.embeddings[row] = self._completed(_embedded(self._encoders, text))[0]
        return words

    def numbered(self, ids: Tensor) -> Words:
        return Words(ids, F.embedding(ids, self.table).float())

    def whole(self) -> Words:
        return self.numbered(torch.arange(len(self.entries), device=self.table.device))

    def _completed(self, raw: Tensor) -> Tensor:
        """All embeddings lean one way, and what tells them apart is the rest."""
        raw = raw.to(self.mean.device)
        return torch.cat([raw, F.normalize((raw - self.mean) @ self.components.T)], 1).half()


def meaning(words: Words) -> Tensor:
    """Unit vectors."""
    return words.embeddings[..., -MEANING:]


def projected(layer: nn.Linear, words: Words) -> Tensor:
    """The layer's result for their scaled meanings. It is cheaper to scale its weights."""
    return F.linear(meaning(words), MEANING_SCALE * layer.weight, layer.bias)


def _fill(buffer: Tensor, values: Tensor) -> None:
    if isinstance(buffer, nn.UninitializedBuffer):
        buffer.materialize(values.shape)
    buffer.copy_(values)


@functools.lru_cache(maxsize=4096)
def _embedded(encoders: tuple[TextEncoder, ...], word: str) -> Tensor:
    return torch.cat([each([word]) for each in encoders], 1)
