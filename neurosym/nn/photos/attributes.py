"""Which regions have an attribute, and which value of a kind a region has."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos import geometry
from neurosym.nn.photos.colors import color_prototypes
from neurosym.nn.photos.knowledge import Knowledge, among_kin, likeness
from neurosym.nn.photos.lexicon import ANY, IS, IS_A, MAY_BE
from neurosym.nn.photos.regions import WordFit, silent_layer
from neurosym.nn.probabilistic.concepts import NEVER, Objects, Words
from neurosym.nn.probabilistic.mix import Mix


class Attributes(nn.Module):
    def __init__(self, known: Knowledge, rank: int) -> None:
        super().__init__()
        colors = set(known.facts.members.get("color", ()))
        words = [word if index in colors else "" for word, index in known.lexicon.ids.items()]
        self.prototypes = nn.Buffer(color_prototypes(words), persistent=False)
        self.extents = nn.Buffer(geometry.extent_signs(known.lexicon.entries), persistent=False)
        self.fit, self.context = WordFit(rank), silent_layer(2 * rank, rank)
        # fmt: off
        self.mix = Mix(
            detector=0.5, best_thing=-0.5, region=0.7, photograph=0.0, learned=1.0, color=1.5,
            extent=0.3, fact=0.3, kin_fact=0.1, common=0.0, doubted=0.0, often_doubted=0.0,
            expected=1.0,
        )
        # fmt: on
        self.contrast = Mix(own=0.5, lead=0.5, has_rivals=0.0, fact=0.0, doubted=0.0, common=0.0)
        self.value = Mix(attribute=1.0, member=9.0, like_kind=1.0, mentioned=0.0, learned=1.0)

    def holds(self, call: Call, known: Knowledge, texts: Sequence[str], objects: Objects) -> Tensor:
        """A thing is red as far as it is more so than any other colour.

        The priors are weighed anew, since a question that names a value picks a plausible one.
        """
        words, real = known.with_others(texts, [known.facts.rivals.get(each, []) for each in texts])
        logits = self._logits(call, known, words, objects)
        has_rivals = real[:, 1:].any(1, keepdim=True)
        own, rivals = logits[..., 0], logits[..., 1:].where(real[:, None, 1:], NEVER).logsumexp(-1)
        name, word = objects.name.ids[:, None], words.ids[:, :1]
        return self.contrast(
            own=own,
            lead=own - rivals.where(has_rivals, 0.0),
            has_rivals=has_rivals,
            fact=known.facts(name, IS, word),
            doubted=known.facts(name, MAY_BE, word),
            common=known.facts(ANY, IS, word),
        )

    def values(
        self, call: Call, known: Knowledge, kind: Words, objects: Objects, among: Tensor
    ) -> Tensor:
        words = known.answers()
        context = torch.cat([known.code(kind), known.code(objects.name)], -1)
        return self.value(
            attribute=self._logits(call, known, words, objects, among),
            member=known.facts.counts(kind.ids[:, None], IS_A, words.ids, as_subjects=True) > 0,
            like_kind=likeness(kind, words)[:, None],
            mentioned=known.facts.log_mentions[words.ids],
            learned=known.fit(self.context(context), words)[:, None],
        )

    def _logits(
        self,
        call: Call,
        known: Knowledge,
        words: Words,
        objects: Objects,
        among: Tensor | None = None,
    ) -> Tensor:
        facts, name, code = known.facts, objects.name.ids[:, None], known.code(objects.name)
        prototypes = F.embedding(words.ids, self.prototypes)
        is_color = prototypes.sum(-1)[..., None, :].sign()
        kin, nearness = known.kin(objects.name)
        things = torch.cat([name, torch.full_like(name, ANY), kin], 1)
        granted = facts.counts(things, IS, words.ids, as_subjects=False)
        asked = facts.counts(things[:, :2], MAY_BE, words.ids, as_subjects=False)
        fact, common = granted[:, :2].log1p().chunk(2, 1)
        doubted, often_doubted = asked.log1p().chunk(2, 1)
        extents = F.embedding(words.ids, self.extents)
        return self.mix(
            **self.fit(call, words, among)._asdict(),
            color=3 * call.input("colors", among) @ prototypes.mT - is_color,
            extent=geometry.extent_cues(call.input("shapes", among)) @ extents.mT,
            fact=fact,
            kin_fact=(among_kin(granted[:, 2:], nearness) * (name > 0))[:, None],
            common=common,
            doubted=doubted,
            often_doubted=often_doubted,
            expected=known.fit(self.context(F.pad(code, (code.shape[1], 0))), words)[:, None],
        )
