"""Which regions have a name, and which name a region has."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos import geometry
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
        self.naming = Mix(detector=1.0, best_thing=-0.6, region=0.6, photograph=0.3, learned=1.0)

    def holds(self, call: Call, known: Knowledge, texts: Sequence[str]) -> Tensor:
        """A category holds of its members, a name of its kin, and "this" of what stands out."""
        members = [known.facts.members.get(each, []) for each in texts]
        kin = known.kin(known.lexicon.words(texts))[0].tolist()
        words, real = known.with_others(texts, [a or b for a, b in zip(members, kin, strict=True)])
        evidence = self.fit(call, words)
        logits = self.finding(**evidence._asdict())
        own, others = logits[..., 0], logits.where(real[:, None], NEVER).logsumexp(-1)
        is_category = torch.tensor(list(map(bool, members)), device=call.device)[:, None]
        named = self.category(own=own, members=others).where(
            is_category, self.single(own=own, kin=others)
        )
        named = named + self.salience(call.input("code"))[..., 0]
        *_, size, off_centre = geometry.shapes(call.input("corners")).unbind(-1)
        best_thing = evidence.best_thing[..., 0] - 2
        prominent = self.prominence(size=size, off_centre=off_centre, best_thing=best_thing)
        anything = torch.tensor([each in _ANYTHING for each in texts], device=call.device)
        return prominent.where(anything[:, None], named)

    def logits(
        self, call: Call, known: Knowledge, objects: Objects, among: Tensor, words: Words
    ) -> Tensor:
        """A plural gains where several of the regions fit it."""
        looks = self.naming(**self.fit(call, words, among)._asdict())
        plural = known.facts.singulars[words.ids] != words.ids
        several = (looks.logsumexp(1) - looks.amax(1)).detach() - 0.8
        number = self.number(several=several * plural, plural=plural)
        prior: Tensor = self.prior(known, objects, words)
        return looks + (prior + number)[:, None]
