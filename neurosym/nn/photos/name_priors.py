"""What a set's description suggests before looking: its name, and whether it has a member."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.nn.photos.knowledge import Knowledge, among_kin, likeness, products
from neurosym.nn.photos.lexicon import ANY, IS, IS_A, MAY_BE, THERE, meaning
from neurosym.nn.photos.regions import silent_layer
from neurosym.nn.precision import full_precision
from neurosym.nn.probabilistic.concepts import Objects, Words
from neurosym.nn.probabilistic.mix import Interaction, Mix


class NamePrior(nn.Module):
    """``(batch, word)`` logits: what a man is wearing is more likely a shirt than a table."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.context = silent_layer(5 * rank, rank)
        # fmt: off
        self.mix = Mix(
            member=8.0, named=2.0, anchor=-1.0, like_name=1.0, like_anchor=0.0, mentioned=0.3,
            form=1.0, fact=0.5, kin_fact=0.1, relation=0.2, pair=0.2, attribute=0.3,
            like_fact=0.1, like_relation=0.1, like_attribute=0.1, learned=1.0,
        )
        # fmt: on
        self.interplay = Interaction(21)

    def forward(self, known: Knowledge, objects: Objects, words: Words) -> Tensor:
        terms = _from_words(known, objects, words) | _from_facts(known, objects, words)
        name, attribute, relation = (each.ids[:, None] for each in objects[1:4])
        what_is_known = (
            known.facts(ANY, IS_A, name) > 0,
            *(each > 0 for each in (name, attribute, relation)),
            *(terms[each].amax(1, keepdim=True) / 2 for each in ("relation", "fact")),
        )
        learned = known.fit(self.context(known.description(objects)), words)
        in_order = (terms[each] for each in self.mix.terms if each in terms)
        return self.mix(**terms, learned=learned) + self.interplay(*in_order, *what_is_known)


class ExistencePrior(nn.Module):
    """``(batch,)`` logits: questions take some things for granted, and ask after others."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.context = silent_layer(5 * rank, 1)
        # fmt: off
        self.mix = Mix(
            granted=0.2, doubted=-0.2, attribute=0.1, doubted_attribute=-0.1, has_attribute=0.3,
            fact=0.1, has_relation=0.3, learned=1.0,
        )
        # fmt: on

    def forward(self, known: Knowledge, objects: Objects) -> Tensor:
        facts, is_subject = known.facts, objects.is_subject
        name, attribute, relation, anchor = (each.ids for each in objects[1:5])
        return self.mix(
            granted=facts(name, IS, THERE) - 4,
            doubted=facts(name, MAY_BE, THERE) - 4,
            attribute=facts(name, IS, attribute),
            doubted_attribute=facts(name, MAY_BE, attribute),
            has_attribute=attribute > 0,
            fact=facts(name.where(is_subject, anchor), relation, anchor.where(is_subject, name)),
            has_relation=relation > 0,
            learned=self.context(known.description(objects))[:, 0],
        )


def _from_words(known: Knowledge, objects: Objects, words: Words) -> dict[str, Tensor]:
    facts, ids, name = known.facts, words.ids, objects.name.ids[:, None]
    return {
        "member": facts.counts(name, IS_A, ids, as_subjects=True)[:, 0] > 0,
        "named": (facts.singulars[ids] == name) & (facts(ANY, IS_A, name) == 0),
        "anchor": facts.singulars[ids] == objects.anchor.ids[:, None],
        "like_name": likeness(objects.name, words),
        "like_anchor": likeness(objects.anchor, words),
        "mentioned": facts.log_mentions[ids],
        "form": facts.log_form_shares[ids],
    }


def _from_facts(known: Knowledge, objects: Objects, words: Words) -> dict[str, Tensor]:
    facts, ids, is_subject = known.facts, words.ids, objects.is_subject[:, None]
    attribute, relation, anchor = (each.ids[:, None] for each in objects[2:5])
    kin, nearness = known.kin(objects.anchor)
    anchors = torch.cat([anchor, torch.full_like(anchor, ANY), kin], 1)
    related = facts.counts(anchors, relation, ids, as_subjects=is_subject)
    to_anchor, to_any, to_kin = related[:, 0], related[:, 1], related[:, 2:]
    described = facts.counts(attribute, IS, ids, as_subjects=True)[:, 0]
    before, after = (facts.counts(anchor, ANY, ids, as_subjects=each) for each in (True, False))
    terms = {"kin_fact": among_kin(to_kin, nearness), "pair": before.maximum(after)[:, 0].log1p()}
    commonness = (1 + facts.log_mentions[ids].exp()).sqrt()
    for name, counts in {"fact": to_anchor, "relation": to_any, "attribute": described}.items():
        terms[name] = counts.log1p()
        terms[f"like_{name}"] = _like_the_usual(counts / commonness, words)
    return terms


def _like_the_usual(counts: Tensor, words: Words) -> Tensor:
    """Counts are sparse, so a word also gains by being near in meaning to those that have some."""
    with full_precision(counts.device):  # in float16, a row without counts would give 0 / 0
        usual = counts[:, None] @ meaning(words)
        return 3 * products(F.normalize(usual[:, 0]), meaning(words))
