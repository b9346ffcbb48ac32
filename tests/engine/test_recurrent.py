"""A toy recurrent language, with a memory that grows and a module with two outputs."""

from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from torch import nn

import neurosym as ns

SIGNATURES = f"""
grammar = "{(Path(__file__).parents[2] / "grammars" / "routine.lark").as_posix()}"

[types]
Index = {{ literal = "integer" }}
Vector = {{}}
Memory = {{}}
Thought = {{ fields = {{ state = "Vector", note = "Vector" }} }}
Answer = {{ values = ["no", "yes"] }}

[operations]
look = {{ arguments = ["Index"], output = "Vector" }}
empty = {{ output = "Memory" }}
think = {{ inputs = ["Vector", "Vector", "Memory"], output = "Thought" }}
store = {{ inputs = ["Memory", "Vector"], output = "Memory" }}
decide = {{ inputs = ["Memory"], output = "Answer" }}
"""
ROUTINE = """
parameter steps = 3

state = look[0]()
memory = empty()
repeat steps as t {
    thought = think(state, look[t](), memory)
    state = thought.state
    memory = store(memory, thought.note)
}
decide(memory)
"""


class Thought(NamedTuple):
    state: torch.Tensor
    note: torch.Tensor


class Toy(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.name = spec.name
        self.linear = nn.Linear(4, {"think": 8, "decide": 2}.get(spec.name, 4))

    def forward(self, call, *inputs):
        match self.name, inputs:
            case "look", _:
                return call.input("items")[torch.arange(len(call)), call.numbers[:, 0]]
            case "empty", _:
                return torch.zeros(len(call), 0, 4)
            case "think", (state, item, memory):
                return Thought(*self.linear(state + item + memory.sum(1)).tanh().chunk(2, -1))
            case "store", (memory, note):
                return torch.cat([memory, note[:, None]], 1)
            case "decide", (memory,):
                return self.linear(memory.mean(1))
        return inputs[0]


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    (folder / "toy.toml").write_text(SIGNATURES)
    (folder / "lib.toml").write_text('kind = "toy"\nunlisted = "separate"\nreadouts.class = "toy"')
    registries = ns.Registries()
    registries.kinds.add("toy", Toy)
    torch.manual_seed(0)
    language = ns.load_language(folder / "toy.toml")
    return ns.compose(language, folder / "lib.toml", registries=registries)


def by_hand(network, items, steps):
    state, notes = items[0], []
    for item in items[:steps]:
        thought = network.module("think").linear(state + item + sum(notes)).tanh()
        state, notes = thought[:4], [*notes, thought[4:]]
    return network.module("decide").linear(sum(notes) / steps)


@pytest.mark.parametrize("reference", [False, True])
def test_routines_of_different_lengths_equal_a_plain_loop(network, reference):
    lengths = [3, 1, 5, 3, 2]
    programs = [network.language.parse(ROUTINE, {"steps": steps}) for steps in lengths]
    items = torch.randn(5, 5, 4, requires_grad=True)
    ours = network({"items": items}, programs, reference=reference)
    plain = torch.stack([by_hand(network, *each) for each in zip(items, lengths, strict=True)])
    torch.testing.assert_close(ours, plain)
    leaves = [items, network.module("think").linear.weight]
    gradients = [torch.autograd.grad(each.sin().sum(), leaves) for each in (ours, plain)]
    torch.testing.assert_close(*gradients)


def test_a_trace_shows_the_memory_grow_and_both_outputs(network):
    (trace,) = network.trace({"items": torch.randn(1, 3, 4)}, [network.language.parse(ROUTINE)])
    assert [len(each.output) for each in trace.steps if each.module == "store"] == [1, 2, 3]
    assert next(each for each in trace.steps if each.module == "think").output.note.shape == (4,)


def test_an_unrolled_routine_reads_back(network):
    program = network.language.parse(ROUTINE)
    assert "store(s1, s3.note)" in str(program)
    assert network.language.parse(str(program)) == program


@pytest.mark.parametrize(
    ("text", "parameters", "message"),
    [
        (ROUTINE, {"steps": 10**12}, "limit of 10,000 nodes"),
        ("repeat 999999 { repeat 999999 {} }\nempty()", {}, "limit of 10,000 nodes"),
        (ROUTINE, {"step": 2}, "no parameter step; did you mean steps?"),
        (ROUTINE, {"steps": -1}, "expected a count from 0"),
        (ROUTINE.replace(".note", ".notes"), {}, "line 9: Thought has no field notes"),
        (ROUTINE.replace("repeat steps", "repeat n"), {}, "line 6: expected a count"),
    ],
)
def test_a_bad_routine_is_refused_before_it_is_unrolled(network, text, parameters, message):
    with pytest.raises(ns.ProgramError) as raised:
        network.language.parse(text, parameters)
    assert message in str(raised.value)
