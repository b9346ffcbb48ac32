"""The two ways of looking facts up must agree with counting them."""

import itertools
import random

import pytest
import torch

from neurosym.nn.photos.facts import Facts
from neurosym.nn.photos.lexicon import ANY, Lexicon

THINGS, RELATIONS = ["cat", "dog", "hat", "man"], ["on", "wearing"]
IDS = Lexicon([*THINGS, *RELATIONS, "hats"], "", "").ids


@pytest.mark.parametrize("seed", range(3))
def test_a_fact_has_its_count_from_either_end(seed):
    rng = random.Random(seed)
    said = [tuple(map(rng.choice, (THINGS, RELATIONS, THINGS))) for _ in range(20 * seed)]
    facts = Facts(["hats|is a form of|hat|1", *("|".join([*each, "1"]) for each in said)], IDS)
    words = [*THINGS, "hats"]
    ids = torch.tensor([IDS[each] for each in words])
    for given, relation in itertools.product([*THINGS, "<any>"], RELATIONS):
        known = torch.tensor([[IDS[given]]] * 2)
        found = facts.counts(known, IDS[relation], ids, as_subjects=torch.tensor([[True], [False]]))
        for row, order in enumerate([-1, 1]):
            wanted = [
                sum(
                    fact[::order][1:] == (relation, word.removesuffix("s"))
                    and (IDS[given] == ANY or fact[::order][0] == given)
                    for fact in said
                )
                for word in words
            ]
            assert found[row, 0].tolist() == wanted
            searched = facts(*(known[0], IDS[relation], ids)[::order])
            assert searched.expm1().tolist() == pytest.approx(wanted)
