"""Which symbols a question's program should hold, judged by its words alone.

A parser that meets a new combination tends to drop a clause or to repeat one. Counts add up,
however the clauses are combined, so they show that.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from neurosym.support.chunks import chunks

Ids: TypeAlias = Sequence[int]

_RIDGE, _LEAST_VARIANCE = 0.3, 0.03
_USUAL = 0.99
_TAIL = 20.0  # a penalty grows only logarithmically past this
_AT_ONCE = 2000


class Pair(NamedTuple):
    words: Ids
    symbols: Ids


class ProgramContents(nn.Module):
    """A ridge regression from the counts of a question's words to those of its program's symbols.

    Its errors go together: "the same size" is one operation or another, but never both or neither.
    So a misfit is a squared Mahalanobis distance.

    Attributes:
        lexicon: ``(word, symbol)``, the regression's weights.
        usual_misfit: All but one in a hundred pairs have less, when each is left out of the fit.
    """

    lexicon: Tensor
    precision: Tensor
    usual_misfit: Tensor

    def __init__(self, words: int, symbols: int) -> None:
        super().__init__()
        self.register_buffer("lexicon", torch.zeros(words, symbols))
        self.register_buffer("precision", torch.zeros(symbols, symbols))
        self.register_buffer("usual_misfit", torch.zeros(()))

    def fit(self, pairs: Sequence[Pair]) -> None:
        words, symbols = self.lexicon.shape
        gram, together = _RIDGE * torch.eye(words).double(), torch.zeros(words, symbols).double()
        for said, held in map(self._counts, chunks(pairs, _AT_ONCE)):
            gram, together = gram + said.T @ said, together + said.T @ held
        inverse = gram.inverse()
        lexicon = inverse @ together
        errors = torch.cat(
            [
                (held - said @ lexicon) / (1 - (said @ inverse * said).sum(1, keepdim=True))
                for said, held in map(self._counts, chunks(pairs, _AT_ONCE))
            ]
        )
        covariance = errors.T @ errors / len(pairs) + _LEAST_VARIANCE * torch.eye(symbols)
        precision = covariance.inverse()
        self.lexicon.copy_(lexicon)
        self.precision.copy_(precision)
        self.usual_misfit.copy_(_distances(errors, precision).quantile(_USUAL))

    def penalties(self, pairs: Sequence[Pair]) -> list[float]:
        """In log-probability, for more misfit than is usual.

        A word that no pair had may stand for anything, so its question's programs get none.
        """
        said, held = (each.float().to(self.lexicon.device) for each in self._counts(pairs))
        excess = (_distances(held - said @ self.lexicon, self.precision) - self.usual_misfit).relu()
        known = said[:, ~self.lexicon.any(1)].sum(1) == 0
        return (known * _TAIL * (excess / 2 / _TAIL).log1p()).tolist()

    def _counts(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        words, symbols = self.lexicon.shape
        said, held = [each.words for each in pairs], [each.symbols for each in pairs]
        return _counts(said, words), _counts(held, symbols)


def _counts(lists: Sequence[Ids], size: int) -> Tensor:
    cells = [row * size + each for row, own in enumerate(lists) for each in own]
    counts = torch.tensor(cells, dtype=torch.long).bincount(minlength=len(lists) * size)
    return counts.view(len(lists), size).double()


def _distances(errors: Tensor, precision: Tensor) -> Tensor:
    return (errors @ precision * errors).sum(1)
