"""Which regions have a name, and which name a region has."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos.knowledge import Knowledge
from neurosym.nn.photos.name_priors import NamePrior
from neurosym.nn.photos.regions import WordFit, silent_layer
from neurosym.nn.probabilistic.concepts import NEVER, Objects, Words
from neurosym.nn.probabilistic.mix import Mix

_ANYTHING = {"this", "that", "it", "they", "thing", "object", "item"}


class Names(nn.Module):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.fit, self.salience = WordFit(rank), silent_layer(rank, 1)
        self.prior = NamePrior(rank)
        self.finding = Mix(
            bias=-1.0, detector=1.0, best_thing=-0.2, region=0.4, photograph=0.0, learned=1.0
        )
        self.category = Mix(own=0.5, members=0.5)
        self.single = Mix(own=0.8, kin=0.2)
        self.number = Mix(several=0.5, plural=0.0)
        self.prominence = Mix(size=1.0, off_centre=-0.5, best_thing=0.7)
        self.naming = Mix(
            detector=1.0, best_thing=-0.6, region=0.6, photograph=0.2, learned=1.0, anywhere=0.2
        )

    def holds(self, call: Call, known: Knowledge, texts: Sequence[str]) -> Tensor:
        """A category holds of its members, a name of its kin, and "this" of what stands out."""
        kin = known.kin(known.lexicon.words(texts))[0].tolist()
        own, others, best_thing = self._found(call, *known.with_others(texts, kin))
        named = self.single(own=own, kin=others)
        # A category may have a hundred members, so its rows go apart from the rest.
        if rows := [row for row, text in enumerate(texts) if text in known.facts.members]:
            groups = [texts[row] for row in rows]
            members = known.with_others(groups, [known.facts.members[each] for each in groups])
            own, others, _ = self._found(call.only(rows), *members)
            places = torch.tensor(rows, device=call.device)
            named = named.index_copy(0, places, self.category(own=own, members=others))
        named = named + self.salience(call.input("code"))[..., 0]
        *_, size, off_centre = call.input("shapes").unbind(-1)
        prominent = self.prominence(size=size, off_centre=off_centre, best_thing=best_thing - 2)
        anything = torch.tensor([each in _ANYTHING for each in texts], device=call.device)
        return prominent.where(anything[:, None], named)

    def logits(
        self, call: Call, known: Knowledge, objects: Objects, among: Tensor, words: Words
    ) -> Tensor:
        """A name gains if any of the regions looks like it, and a plural if several do."""
        evidence = self.fit(call, words, among)
        looks = self.naming(**evidence._asdict(), anywhere=evidence.region.amax(1, keepdim=True))
        plural = known.facts.singulars[words.ids] != words.ids
        several = -looks.detach().softmax(1).amax(1).log() - 0.8
        number = self.number(several=several * plural, plural=plural)
        prior: Tensor = self.prior(known, objects, words)
        return looks + (prior + number)[:, None]

    def _found(self, call: Call, words: Words, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """``(batch, region)`` logits: of a row's first word, any of its words, and any thing."""
        evidence = self.fit(call, words)
        logits = self.finding(**evidence._asdict())
        any_word = logits.where(real[:, None], NEVER).logsumexp(-1)
        return logits[..., 0], any_word, evidence.best_thing[..., 0]
