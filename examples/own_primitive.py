"""Add a primitive to the routine language, and train a routine that uses it.

The folder own_primitive/ declares the operation, binds it to a module kind and uses it. This file
defines that kind. It is also a plugin, so the commands can open the run:

    python examples/own_primitive.py --out runs/explore
    neurosym explain runs/explore --plugin examples/own_primitive.py --out explore.png
"""

from pathlib import Path

import torch
import torch.nn.functional as F
import tyro
from torch import Tensor, nn

import neurosym as ns

FILES = Path(__file__).with_suffix("")


class InhibitedAttention(nn.Module):
    """Attends to tokens that match the query, and less to those like what is in the memory.

    A library's settings fill the keyword-only parameters.
    """

    def __init__(self, spec: ns.ModuleSpec, *, width: int, inhibition: float = 1.0) -> None:
        super().__init__()
        self.inhibition = nn.Parameter(torch.tensor(inhibition))
        self.norm = nn.LayerNorm(width)

    def forward(self, call: ns.Call, tokens: Tensor, memory: Tensor, query: Tensor) -> Tensor:
        """The inputs come in the order of the operation's signature, batch first."""
        tokens = tokens - tokens.mean(1, keepdim=True)
        match = torch.einsum("btw,bw->bt", tokens, query) / tokens.shape[2] ** 0.5
        familiar = F.cosine_similarity(tokens[:, :, None], memory[:, None], dim=-1).sum(2)
        weights = (match - self.inhibition * familiar).softmax(1)
        call.record("attention", weights)  # for traces, and so for `neurosym explain`
        seen: Tensor = self.norm(torch.einsum("bt,btw->bw", weights, tokens))
        return seen


def register(registries: ns.Registries) -> None:
    registries.kinds.add("inhibited-attention", InhibitedAttention)


def main(*, out: Path, steps: int = 300, samples: int = 1000) -> None:
    """Train on SVRT task 2: does the small shape touch the border of the large one?

    Args:
        out: A new folder for the run.
        steps: Optimiser steps.
        samples: Images to train on. A fifth as many more are for validation, and for testing.
    """
    registries = ns.Registries()
    register(registries)
    config = ns.load_config("mareo-svrt", task="2").updated(
        {
            "language": FILES / "language.toml",
            "library": FILES / "library.toml",
            "routine": FILES / "explore.routine",
            "steps": steps,
            "domain_settings": {"samples": samples},
            "validation_size": max(1, samples // 5),
        }
    )
    model = ns.train(config, out, registries=registries)
    examples = model.domain.generate(model.language, "test", config.seed, config.validation_size)
    print(f"test accuracy: {model.evaluate(examples).accuracy:.1%}")


if __name__ == "__main__":
    tyro.cli(main)
