"""Which regions are in a position, or in a relation with others."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.boxes import overlaps
from neurosym.nn.photos import geometry
from neurosym.nn.photos.lexicon import MEANING, projected
from neurosym.nn.photos.regions import silent_layer
from neurosym.nn.probabilistic.concepts import Objects
from neurosym.nn.probabilistic.mix import Mix

_NESTING = [list(geometry.RELATIONS).index(cue) for cue in ("within", "around")]


class Relations(nn.Module):
    """Each starts from the cues that its words suggest, such as "left" in "to the left of"."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        cues = len(geometry.RELATIONS)
        self.pair = nn.Sequential(nn.Linear(cues + 12, 32), nn.GELU(), nn.Linear(32, rank))
        self.sizes = [rank + cues, rank, rank, 1]  # of the pair, the subject, the object; a bias
        self.weights = silent_layer(MEANING, sum(self.sizes))
        self.position = Mix(cues=2.5)
        self.relation = Mix(
            bias=-1.0, cues=1.5, learned=1.0, same_box=-6.0, overlap=0.0, alike=0.0, repeat=0.0
        )

    def placed(self, call: Call, texts: Sequence[str]) -> Tensor:
        cues = geometry.position_cues(call.input("corners"))
        wanted = geometry.suggested(geometry.POSITIONS, texts).to(cues)
        return self.position(cues=(cues * wanted[:, None]).sum(-1))

    def related(
        self, call: Call, texts: Sequence[str], objects: Objects, anchors: Tensor
    ) -> Tensor:
        is_subject = objects.is_subject[:, None, None, None]

        def paired(name: str) -> tuple[Tensor, Tensor]:
            found, given = call.input(name)[:, None], call.input(name, anchors)[:, :, None]
            return found.where(is_subject, given), given.where(is_subject, found)

        corners = paired("corners")
        cues, overlap = geometry.relation_cues(*corners), overlaps(*corners)
        pairs = self.pair(torch.cat([cues, *paired("shapes")], -1))

        weights = projected(self.weights, objects.relation)
        of_pair, of_subject, of_target, bias = weights.split_with_sizes(self.sizes, -1)
        of_found = of_subject.where(objects.is_subject[:, None], of_target)
        looks = torch.einsum("bnc,bc->bn", call.input("code"), of_found) / of_found.shape[1] ** 0.5
        layouts = torch.einsum("bknc,bc->bkn", torch.cat([pairs, cues], -1), of_pair)
        wanted = geometry.suggested(geometry.RELATIONS, texts).to(cues)
        alike = call.input("detection", anchors) @ call.input("detection").mT
        nested = cues[..., _NESTING].amax(-1) + 1
        return self.relation(
            cues=torch.einsum("bknc,bc->bkn", cues, wanted),
            learned=layouts + (looks + bias)[:, None],
            same_box=overlap > 0.99,
            overlap=overlap,
            alike=alike,
            repeat=alike * nested,  # a second box of the anchor itself
        )
