"""`Call.words`, for modules that embed their arguments' text."""

import pytest
import torch
from torch import nn

import neurosym as ns

LANGUAGE = """
name = "words"
types.Word = {}
types.Index = { literal = "integer" }
types.Sum = { values = ["total"] }
operations.say = { arguments = ["Word"], output = "Sum" }
operations.nth = { arguments = ["Word", "Index"], inputs = ["Sum"], output = "Sum" }
operations.add = { inputs = ["Sum", "Sum"], output = "Sum" }
operations.pair = { output = "Sum" }
"""
LIBRARY = """
kind = "letters"
stem = "listener"
unlisted = "cycle"
readouts.class = "first"
modules.pair.kind = "pair"
"""
LETTERS = {
    "say[cat]()": 3,
    "nth[zebra, 120](say[cat]())": 11,
    "add(say[ox](), say[giraffe]())": 9,
    'nth["sea lion", 7](add(say[cat](), say[emu]()))': 15,
    "nth[ox, 1](pair())": 3,
    "nth[zebra, 1](pair())": 6,
}


class Letters(ns.Shortcuts):
    """Adds its arguments' lengths to its inputs."""

    repeatable = True

    def __init__(self, spec):
        super().__init__()
        self.scale, self.heard = nn.Parameter(torch.ones(())), []

    def forward(self, call, *inputs):
        self.heard += call.words
        lengths = torch.tensor([[float(len("".join(row)))] for row in call.words])
        return lengths * self.scale + sum(each[:, :1] for each in inputs)


class Pair(Letters):
    """Its output is wider than the others', so a call that reads both kinds is split in two."""

    def forward(self, call):
        return torch.zeros(len(call), 2)


class Listener(nn.Module):
    def __init__(self, spec):
        super().__init__()

    def forward(self, call):
        self.heard = call.words
        return call.input("features")


class First(Listener):
    def forward(self, call, value):
        return value[:, :1]


def register(registries):
    for kind in (Letters, Pair, Listener, First):
        registries.kinds.add(kind.__name__.lower(), kind)


@pytest.fixture
def network(registries, tmp_path):
    """Its vocabulary has "cat", and no other word."""
    (tmp_path / "words.toml").write_text(LANGUAGE)
    (tmp_path / "library.toml").write_text(LIBRARY)
    language = ns.load_language(tmp_path / "words.toml")
    vocabulary = ns.Vocabulary().extended(language.schema, words=["cat"])
    return ns.compose(
        language, tmp_path / "library.toml", vocabulary=vocabulary, registries=registries
    )


def run(network, *texts, **options):
    programs = list(map(network.language.parse, texts))
    return network(torch.zeros(len(texts), 1), programs, **options)[:, 0]


def test_known_unknown_and_integer_arguments_come_as_strings(network):
    run(network, 'add(nth["sea lion", 12](say[cat]()), say[cat]())')
    assert network.module("turn0").heard == [("cat",), ("sea lion", "12"), ()]


def test_a_stem_has_no_words_for_any_row(network):
    run(network, "say[cat]()", "say[ox]()")
    assert network.stem.heard == [(), ()]


@pytest.mark.parametrize("reference", [False, True])
def test_each_row_of_a_mixed_batch_gets_its_own_words(network, reference):
    texts = [*LETTERS, *reversed(LETTERS)]
    assert run(network, *texts, reference=reference).tolist() == [LETTERS[each] for each in texts]


def test_equal_calls_are_merged_but_two_unknown_words_are_not(network):
    sums = run(network, "add(say[ox](), say[ox]())", "add(say[emu](), say[zebra]())")
    assert sums.tolist() == [4, 8]
    assert sorted(filter(None, network.module("turn0").heard)) == [("emu",), ("ox",), ("zebra",)]


def test_a_recomputed_call_has_the_same_words(network):
    network.recompute = True
    run(network, *LETTERS).sum().backward()
    module = network.module("turn0")
    assert module.scale.grad == sum(LETTERS.values())
    assert module.heard.count(("giraffe",)) == 2
