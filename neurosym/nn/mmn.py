"""Meta Module Network (Chen et al. 2021): one module, which each step's words instantiate.

A step's value is one vector, ``(batch, 1, width)``. The stem is a TMN's.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.layers import encoder_layers
from neurosym.nn.tmn import among_present, embedded_arguments
from neurosym.support.bounds import require_positive


class MetaModule(nn.Module):
    """The step's embedding attends to its inputs' values, and the result to the visual tokens."""

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int = 64,
        heads: int = 4,
        layers: int = 1,
        feed_forward: int = 0,
        dropout: float = 0.0,
        init_scale: float = 1.0,
        shared_words: bool = False,
        mimetic_init: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(layers=layers)
        self.operations = nn.Embedding(len(spec.vocabulary.operations), width)
        self.words = None if shared_words else nn.Embedding(len(spec.vocabulary.words), width)
        self.slots = max(1, spec.max_arguments)
        self.arguments = nn.Linear(self.slots * width, width)
        self.segments = nn.Parameter(torch.randn(max(1, spec.max_inputs), width) / 2)
        self.to_inputs, *to_tokens = encoder_layers(
            1 + layers, width, heads, feed_forward, dropout, "pre", init_scale, mimetic_init
        )
        self.to_tokens = nn.ModuleList(to_tokens)

    def forward(self, call: Call, *inputs: Tensor) -> Tensor:
        words = embedded_arguments(call, self.words, self.slots)
        step = self.operations(call.operations) + self.arguments(words.flatten(1)) + words.sum(1)
        earlier = [each + segment for each, segment in zip(inputs, self.segments, strict=False)]
        value: Tensor = self.to_inputs(torch.cat([step[:, None], *earlier], 1), keep=1).tokens
        tokens, mask = call.input("workspace")[:, 1:], None
        if call.has_input("mask"):
            mask = F.pad(call.input("mask").bool(), (1, 0), value=True)
        for layer in self.to_tokens:
            value = layer(torch.cat([value, tokens], 1), mask, keep=1).tokens
        return value


class TokenMatcher(nn.Module):
    """Reads an object or a set from a vector: ``(batch, token)`` logits, by a product with each."""

    def __init__(self, spec: ModuleSpec, *, width: int = 64) -> None:
        super().__init__()
        self.probe = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width + 1))

    def forward(self, call: Call, value: Tensor) -> Tensor:
        tokens, probe = call.input("workspace")[:, 1:], self.probe(value)
        products = tokens @ probe[..., 1:].mT / tokens.shape[-1] ** 0.5
        return among_present(call, (products + probe[..., :1])[..., 0])
