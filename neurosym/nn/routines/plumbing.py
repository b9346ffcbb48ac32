"""Small operations that any routine needs.

Tokens are ``(batch, token, width)``, and a vector is ``(batch, width)``.
"""

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec


class Stateless(nn.Module):
    """A kind with no weights and no settings."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()


class Identity(Stateless):
    def forward(self, call: Call, value: Tensor) -> Tensor:
        return value


class Zero(nn.Module):
    def __init__(self, spec: ModuleSpec, *, width: int) -> None:
        super().__init__()
        self.vector = nn.Buffer(torch.zeros(width), persistent=False)  # follows device and dtype

    def forward(self, call: Call) -> Tensor:
        return self.vector.expand(len(call), -1)


class Empty(Zero):
    """A memory with nothing in it."""

    def forward(self, call: Call) -> Tensor:
        return self.vector.expand(len(call), 0, -1)


def append(tokens: Tensor, vector: Tensor) -> Tensor:
    """An empty memory takes on the width of whatever is put in first."""
    return torch.cat([tokens, vector[:, None]], dim=1) if tokens.shape[1] else vector[:, None]


class Append(Stateless):
    def forward(self, call: Call, tokens: Tensor, vector: Tensor) -> Tensor:
        return append(tokens, vector)


class Pick(Stateless):
    """``pick[2](tokens)`` is the third token."""

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        return tokens[torch.arange(len(call), device=call.device), call.numbers[:, 0]]


class Number(nn.Module):
    """Gives each token its index, as one more channel, or else one-hot."""

    def __init__(self, spec: ModuleSpec, *, one_hot: bool = False) -> None:
        super().__init__()
        self.one_hot = one_hot

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        indices = torch.arange(tokens.shape[1], device=call.device)[:, None]
        codes = indices == indices.T if self.one_hot else indices
        return torch.cat([tokens, codes.to(tokens.dtype).expand(len(call), -1, -1)], dim=-1)


class SumTokens(Stateless):
    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        return tokens.sum(1)


class MeanTokens(Stateless):
    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        return tokens.mean(1)


class SumChannels(Stateless):
    """A vector of one channel, which `Multiply` broadcasts."""

    def forward(self, call: Call, vector: Tensor) -> Tensor:
        return vector.sum(1, keepdim=True)


class Multiply(Stateless):
    def forward(self, call: Call, left: Tensor, right: Tensor) -> Tensor:
        return left * right


class Join(Stateless):
    def forward(self, call: Call, left: Tensor, right: Tensor) -> Tensor:
        return torch.cat([left, right], dim=1)
