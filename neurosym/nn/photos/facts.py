"""What is usually so of things, as counts that can be looked up for a whole batch of words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

import torch
from torch import Tensor, nn

from neurosym.nn.photos.lexicon import ANY, FORM_OF, IS_A

Ids = TypeVar("Ids", int, Tensor)


class Facts(nn.Module):
    """From lines such as ``man|wearing|hat|23``. Those with a word outside ``ids`` are left out.

    Four predicates are special. A thing "is" or "may be" an attribute or "there", as questions
    take that for granted or ask it. It "is a" category, as an attribute "is a" kind. And a noun
    "is a form of" its singular, as often as it is spelt so.

    Attributes:
        nouns: The words that are a form of some noun.
        members: Those of each category, or the values of each kind.
        rivals: For each such value, the others of its kinds.
        spellings: The form in which a noun nearly always comes, such as "jeans".
    """

    def __init__(self, lines: Iterable[str], ids: Mapping[str, int]) -> None:
        super().__init__()
        self._size = size = len(ids)
        self._reversed = size**3  # each fact has a second key, which starts with its target
        self.members: dict[str, list[int]] = {}
        counts, singulars, mentions = Counter[int](), torch.arange(size), torch.zeros(size)
        for *texts, count in (line.split("|") for line in lines):
            if not all(each in ids for each in texts):
                continue
            subject, predicate, target = (ids[each] for each in texts)
            if predicate == FORM_OF:
                singulars[subject], mentions[subject] = target, int(count)
                continue
            if predicate == IS_A:
                self.members.setdefault(texts[2], []).append(subject)
            vaguer = (ANY, predicate, target), (subject, ANY, target), (subject, predicate, ANY)
            for fact in (subject, predicate, target), *vaguer[: 1 if predicate == IS_A else 3]:
                counts[self._key(*fact)] += int(count)
                counts[self._key(*fact[::-1]) + self._reversed] += int(count)

        words, keys = list(ids), sorted({0, *counts})
        self.rivals: dict[str, list[int]] = {}
        for group in self.members.values():
            for each in group:
                self.rivals[words[each]] = sorted(
                    {*self.rivals.get(words[each], ()), *group} - {each}
                )
        self.nouns = {words[each] for each in mentions.nonzero().flatten().tolist()}
        of_noun = torch.zeros(size).index_add(0, singulars, mentions)[singulars]
        shares = (mentions + 1) / (of_noun + 2)
        usual = (shares > 0.85).nonzero().flatten().tolist()
        self.spellings = {words[singulars[each]]: words[each] for each in usual}

        self.singulars = nn.Buffer(singulars, persistent=False)
        self.log_mentions = nn.Buffer(of_noun.log1p(), persistent=False)
        self.log_form_shares = nn.Buffer(shares.log(), persistent=False)
        self._keys = nn.Buffer(torch.tensor(keys), persistent=False)
        self._counts = nn.Buffer(torch.tensor([float(counts[k]) for k in keys]), persistent=False)

    def forward(
        self, subject: Tensor | int, predicate: Tensor | int, target: Tensor | int
    ) -> Tensor:
        """The log of 1 more than a fact's count. The ids broadcast, and one may be `ANY`."""
        keys = self._key(self.singulars[subject], predicate, self.singulars[target])
        places = torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)
        return self._counts[places].log1p() * (self._keys[places] == keys)

    if TYPE_CHECKING:
        __call__ = forward

    def counts(
        self, given: Tensor, predicate: Tensor | int, words: Tensor, *, as_subjects: Tensor | bool
    ) -> Tensor:
        """``(batch, k, word)``: how often each of k ``given`` ids is in a fact with each word.

        The ``([batch,] word)`` ids are the facts' subjects or their targets. The facts of a given
        word lie side by side, and are read out, which is far quicker than a search for each word.
        """
        starts = self._key(self.singulars[given], predicate, 0) + self._reversed * as_subjects
        bounds = torch.stack([starts, starts + self._size]).view(2, -1)
        first, last = torch.searchsorted(self._keys, bounds)
        # All the ranges from first to last, joined, and the row that each place belongs to.
        lengths = last - first
        rows = torch.repeat_interleave(lengths)
        places = torch.arange(len(rows), device=rows.device) + (last - lengths.cumsum(0))[rows]
        table = self._counts.new_zeros(*given.shape, self._size)
        table.view(-1, self._size)[rows, self._keys[places] % self._size] = self._counts[places]
        return table.gather(2, self.singulars[words][..., None, :].expand(*given.shape, -1))

    def _key(self, subject: Ids, predicate: Ids | int, target: Ids | int) -> Ids:
        return (subject * self._size + predicate) * self._size + target
