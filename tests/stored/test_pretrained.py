"""A checkpoint of format version 2, which names its pretrained weights and does not hold them."""

import json
from pathlib import Path
from random import Random

import pytest
import torch
from torch import nn

import neurosym as ns

FOLDER = Path(__file__).parent / "version-2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())["tmn-pretrained"]


def registries(seed):
    class StandIn(ns.Encoder):
        """A "pretrained" layer, and then one that learns."""

        image_size = 3, 2

        def __init__(self):
            super().__init__()
            self.backbone, self.adapter = nn.Linear(3, 4), nn.Linear(4, 4)

        def fetch_weights(self):
            rng = Random(seed)  # unlike torch's, it gives the same bits in every version
            for weight in self.backbone.parameters():
                drawn = [rng.random() - 0.5 for _ in range(weight.numel())]
                weight.data = torch.tensor(drawn).view_as(weight)
            ns.mark_pretrained(self.backbone, "stand-in/backbone")

        def forward(self, inputs):
            return {"features": self.adapter(self.backbone(inputs["image"] / 255))}

    found = ns.Registries()
    found.encoders.add("stand-in", StandIn)
    return found


def test_it_gives_the_outputs_that_it_gave():
    model = ns.load(FOLDER / "tmn-pretrained", device="cpu", registries=registries(seed=0))
    files = {key: FOLDER / path for key, path in EXPECTED["files"].items()}
    batch = model.batch(list(model.read(**files)))
    logits = model(batch.inputs, batch.programs)
    torch.testing.assert_close(logits, torch.tensor(EXPECTED["logits"]), rtol=1e-3, atol=1e-4)


def test_it_refuses_other_pretrained_weights():
    with pytest.raises(ns.NeurosymError, match=r"stand-in/backbone .* has other weights now"):
        ns.load(FOLDER / "tmn-pretrained", device="cpu", registries=registries(seed=1))
