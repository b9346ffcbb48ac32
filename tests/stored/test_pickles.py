"""Networks and programs that the first release pickled, with what it made of their inputs."""

import pickle
from pathlib import Path

import pytest
import torch

import neurosym as ns

FOLDER = Path(__file__).parent / "version-1/pickles"


@torch.no_grad()
def outputs(network, inputs, programs):
    """Only tensors in plain containers, and in no order that depends on the schedule."""
    stepwise = network(inputs, programs, steps=True)
    return {
        "logits": network(inputs, programs),
        "answers": stepwise.answers,
        "penalty": stepwise.penalty,
        "steps": {
            (name, int(example), int(step)): logits.clone()
            for name, readings in stepwise.steps.items()
            for logits, example, step in zip(*readings, strict=True)
        },
        "traced": [
            [(step.logits, step.attention) for step in trace.steps]
            for trace in network.trace(inputs, programs)
        ],
    }


@pytest.mark.parametrize("name", ["tmn-tree", "transformer", "vector-nmn", "tmn-gqa", "mareo"])
def test_a_network_gives_the_outputs_that_it_gave(name):
    stored = torch.load(FOLDER / f"{name}.pt", weights_only=False)
    network, programs = stored["network"], stored["programs"]
    found = outputs(network, stored["inputs"], programs)
    torch.testing.assert_close(found, stored["outputs"], rtol=1e-3, atol=1e-4)
    assert [network.language.parse(text) for text in stored["texts"]] == programs


def test_a_program_equals_the_same_one_parsed_today(clevr):
    stored = pickle.loads((FOLDER / "program.pickle").read_bytes())
    assert isinstance(stored["program"], ns.Program)
    assert stored["program"] in {clevr.parse(stored["text"])}
    assert str(stored["program"]) == stored["canonical"]
