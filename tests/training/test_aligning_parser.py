"""The parser that composes, on a small fragment of English."""

import itertools
from random import Random

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

import neurosym as ns

CLEVR = ns.load_language("clevr")
SHAPES = {"cube": "cube", "ball": "sphere", "cylinder": "cylinder"}
LINKS = {"behind": "relate[behind]", "left of": "relate[left]", "coloured like": "same_color"}
ASKING = {"count every {}": "count({})", "find any {}": "exist({})"}
# A parser meets "coloured like" only on its own, and no chain of more than two links.
CHAINS = [(), *([each] for each in LINKS), *itertools.product(list(LINKS)[:2], repeat=2)]


def pair(rng, links):
    (text, shape), *others = rng.choices(list(SHAPES.items()), k=1 + len(links))
    program = f"filter_shape[{shape}](scene())"
    for link, (noun, shape) in zip(links, others, strict=True):
        text = f"{noun} {link} the {text}"
        program = f"filter_shape[{shape}]({LINKS[link]}(unique({program})))"
    frame, last = rng.choice(list(ASKING.items()))
    return frame.format(text), CLEVR.parse(last.format(program))


def trained(chains, steps):
    torch.manual_seed(0)
    rng = Random(0)
    words = sorted({*" ".join([*SHAPES, *LINKS, *ASKING, "the"]).split()})
    parser = ns.Registries().parsers["aligning"](CLEVR, words=tuple(words), width=32, window=1)
    parser.prepare(parser.encode(*pair(rng, chain)) for chain in CHAINS * 30)
    optimizer = torch.optim.Adam(parser.parameters(), 0.01)
    for _ in range(steps):
        rows = [parser.encode(*pair(rng, chain)) for chain in chains]
        batch = {
            name: pad_sequence([torch.tensor(row[name]) for row in rows], batch_first=True)
            for name in rows[0]
        }
        optimizer.zero_grad()
        parser.loss(batch).loss.backward()
        optimizer.step()
    return parser.eval()


@pytest.fixture(scope="module")
def parser():
    return trained(CHAINS, steps=80)


def test_it_reads_combinations_and_depths_that_it_never_met(parser):
    pairs = [pair(Random(seed), links) for seed, links in enumerate(itertools.permutations(LINKS))]
    texts, programs = zip(*pairs, strict=True)
    assert [each.program for each in parser.parse(texts)] == list(programs)


def test_a_program_must_account_for_all_of_the_words():
    """No step of training has a link, so its own inclination is to stop before one."""
    (parsed,) = trained([()] * 4, steps=20).parse(["count every cube behind the ball"])
    assert {"filter_shape[cube]", "relate[behind]", "filter_shape[sphere]"} <= {
        step.label for step in parsed.program.steps
    }


def test_a_typing_error_is_read_past_and_a_strange_word_is_named(parser):
    typo, strange = parser.parse(["count every cylnder", "count every cube please"])
    assert typo == (CLEVR.parse("count(filter_shape[cylinder](scene()))"), ())
    assert parser.parse(["conut every cylinder"]) == [typo]
    assert strange.unknown_words == ("please",)
    assert parser.parse(["count every bell"])[0].unknown_words == ("bell",)


def test_its_best_programs_come_with_their_probabilities_whatever_the_batch(parser):
    ((alone, unknown),) = parser.rank(["count every pyramid"], 3)
    assert unknown == ("pyramid",)
    (together, _), _ = parser.rank(["count every pyramid", "find any ball behind the cube"], 3)
    programs, probabilities = zip(*alone, strict=True)
    assert len(set(programs)) > 1
    assert sorted(probabilities, reverse=True) == list(probabilities)
    assert sum(probabilities) <= 1
    assert [each.probability for each in together] == pytest.approx(probabilities, rel=1e-3)
    row = parser.encode("count every pyramid", programs[0])
    loss = parser.loss({name: torch.tensor(each)[None] for name, each in row.items()}).loss
    assert loss.neg().exp().item() == pytest.approx(probabilities[0], rel=1e-3)
