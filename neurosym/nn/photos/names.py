"""Which regions have a name, and which name a region has."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos import geometry
from neurosym.nn.photos.knowledge import Knowledge, likeness, products
from neurosym.nn.photos.lexicon import ANY, IS, IS_A, MAY_BE, THERE
from neurosym.nn.photos.regions import WordFit, silent_layer
from neurosym.nn.probabilistic.concepts import NEVER, Objects, Words
from neurosym.nn.probabilistic.mix import Mix

_ANYTHING = {"this", "that", "it", "they", "thing", "object", "item"}


class Names(nn.Module):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.fit, self.salience = WordFit(rank), silent_layer(rank, 1)
        self.context, self.expect = silent_layer(5 * rank, rank), silent_layer(5 * rank, 1)
        # fmt: off
        self.finding = Mix(
            bias=-1.0, detector=1.0, best_thing=-0.2, region=0.4, photograph=0.0, learned=1.0
        )
        self.category = Mix(own=0.5, members=0.5, is_category=0.0)
        self.prominence = Mix(size=1.0, off_centre=-0.5, best_thing=0.7)
        self.naming = Mix(detector=1.0, best_thing=-0.6, region=0.6, photograph=0.3, learned=1.0)
        self.prior = Mix(
            member=8.0, named=2.0, anchor=-1.0, like_name=1.0, like_anchor=0.0, mentioned=0.3,
            form=1.0, fact=0.5, relation=0.2, pair=0.2, attribute=0.3, learned=1.0,
        )
        self.existence = Mix(
            granted=0.2, doubted=-0.2, attribute=0.1, doubted_attribute=-0.1, has_attribute=0.3,
            fact=0.1, has_relation=0.3, learned=1.0,
        )
        # fmt: on

    def holds(self, call: Call, known: Knowledge, texts: Sequence[str]) -> Tensor:
        """A category also holds of its members, and a word such as "this" of what stands out."""
        words, real = known.with_others(
            texts, [known.facts.members.get(each, []) for each in texts]
        )
        evidence = self.fit(call, words)
        logits = self.finding(**evidence._asdict())
        named = self.salience(call.input("code"))[..., 0] + self.category(
            own=logits[..., 0],
            members=logits.where(real[:, None], NEVER).logsumexp(-1),
            is_category=real[:, 1:].any(1, keepdim=True),
        )
        *_, size, off_centre = geometry.shapes(call.input("corners")).unbind(-1)
        best_thing = evidence.best_thing[..., 0] - 2
        prominent = self.prominence(size=size, off_centre=off_centre, best_thing=best_thing)
        anything = torch.tensor([each in _ANYTHING for each in texts], device=call.device)
        return prominent.where(anything[:, None], named)

    def logits(
        self, call: Call, known: Knowledge, objects: Objects, among: Tensor, words: Words
    ) -> Tensor:
        facts, ids, is_subject = known.facts, words.ids, objects.is_subject[:, None]
        name, attribute, relation, anchor = (each.ids[:, None] for each in objects[1:5])
        prior = self.prior(
            member=facts(ids, IS_A, name) > 0,
            named=(facts.singulars[ids] == name) & (facts(ANY, IS_A, name) == 0),
            anchor=facts.singulars[ids] == anchor,
            like_name=likeness(objects.name, words),
            like_anchor=likeness(objects.anchor, words),
            mentioned=facts.log_mentions[ids],
            form=facts.log_form_shares[ids],
            fact=facts(ids.where(is_subject, anchor), relation, anchor.where(is_subject, ids)),
            relation=facts(ids.where(is_subject, ANY), relation, ids.where(~is_subject, ANY)),
            pair=facts(ids, ANY, anchor).maximum(facts(anchor, ANY, ids)),
            attribute=facts(ids, IS, attribute),
            learned=products(self.context(known.description(objects)), known.code(words)),
        )
        return self.naming(**self.fit(call, words, among)._asdict()) + prior[:, None]

    def expectation(self, known: Knowledge, objects: Objects) -> Tensor:
        facts, is_subject = known.facts, objects.is_subject
        name, attribute, relation, anchor = (each.ids for each in objects[1:5])
        return self.existence(
            granted=facts(name, IS, THERE) - 4,
            doubted=facts(name, MAY_BE, THERE) - 4,
            attribute=facts(name, IS, attribute),
            doubted_attribute=facts(name, MAY_BE, attribute),
            has_attribute=attribute > 0,
            fact=facts(name.where(is_subject, anchor), relation, anchor.where(is_subject, name)),
            has_relation=relation > 0,
            learned=self.expect(known.description(objects))[:, 0],
        )
