"""MAREO's primitives (Vaishnav and Serre 2022), as their released program computes them.

``token_weight`` scales the sums over tokens; one over their number makes them means.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.layers import check_attention
from neurosym.nn.routines.plumbing import Zero, append
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError


class State(NamedTuple):
    hidden: Tensor
    cell: Tensor


class Control(NamedTuple):
    state: State
    out: Tensor
    query: Tensor
    gate: Tensor


class ContextNorm(nn.Module):
    """Temporal context normalisation (Webb et al. 2020): each channel, over the tokens.

    Args:
        norm_bias: Where the bias starts. The tokens sum to it, so at 0 `Store` would store 0.
        norm_gains: Where the channels' gains start, in turn.
        norm_epsilon: Added to the variance. Over two tokens, a small one leaves only signs.
        norm_window: Normalise each run of this many tokens apart; with 0, all together.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int,
        norm_bias: float = 0.0125,
        norm_gains: tuple[float, ...] = (1.0,),
        norm_epsilon: float = 1e-5,
        norm_window: int = 0,
    ) -> None:
        super().__init__()
        require_positive(width=width, norm_gains=len(norm_gains))
        require_within("norm_window", norm_window, 0)
        require_within("norm_epsilon", norm_epsilon, 0)
        self.gain = nn.Parameter(torch.tensor(norm_gains).repeat(width)[:width].clone())
        self.bias = nn.Parameter(torch.full((width,), norm_bias))
        self.epsilon = norm_epsilon
        self.window = norm_window

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        contexts = tokens.reshape(-1, self.window or tokens.shape[1], tokens.shape[2])
        centred = contexts - contexts.mean(1, keepdim=True)
        scale = (centred.square().mean(1, keepdim=True) + self.epsilon).rsqrt() * self.gain
        return (centred * scale + self.bias).reshape(tokens.shape)


class LstmStart(nn.Module):
    def __init__(self, spec: ModuleSpec, *, controller_width: int) -> None:
        super().__init__()
        require_positive(controller_width=controller_width)
        self.zero = Zero(spec, width=controller_width)

    def forward(self, call: Call) -> State:
        zero = self.zero(call)
        return State(zero, zero)


class Controller(nn.Module):
    """An LSTM that turns what was recalled into the next query, and a gate for the next recall."""

    def __init__(self, spec: ModuleSpec, *, width: int, controller_width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTMCell(width, controller_width)
        self.query = nn.Linear(controller_width, width)
        self.gate = nn.Linear(controller_width, width)

    def forward(self, call: Call, state: State, recalled: Tensor) -> Control:
        state = State(*self.lstm(recalled, state))
        out = state.hidden
        return Control(state, out, self.query(out), F.relu(self.gate(out)))


class GuidedAttention(nn.Module):
    """Channel weights: the sum over tokens of ``LayerNorm(z + MultiHead(z, query, query))``.

    There is one key, so every softmax is 1 and the query and key projections cannot matter. What
    is left of the attention is its value and output projections, and its dropout on each head.
    The image gets in through the residual alone.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int,
        heads: int = 4,
        dropout: float = 0.1,
        token_weight: float = 1.0,
    ) -> None:
        super().__init__()
        check_attention(width, heads, dropout)
        self.heads, self.dropout, self.token_weight = heads, dropout, token_weight
        self.value = nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, call: Call, tokens: Tensor, query: Tensor) -> Tensor:
        value = self.value(query)[:, None]
        if self.training and self.dropout:
            kept = F.dropout(tokens.new_ones(*tokens.shape[:2], self.heads, 1), self.dropout)
            value = (value.unflatten(-1, (self.heads, -1)) * kept).flatten(2)
        guided: Tensor = self.norm(tokens + self.mix(value))
        return guided.sum(1) * self.token_weight


class Store(nn.Module):
    """Adds the tokens' sum, weighed channel by channel, to the memory."""

    def __init__(self, spec: ModuleSpec, *, token_weight: float = 1.0) -> None:
        super().__init__()
        self.token_weight = token_weight

    def forward(self, call: Call, memory: Tensor, tokens: Tensor, weights: Tensor) -> Tensor:
        return append(memory, tokens.sum(1) * self.token_weight * weights)


class PairSum(nn.Module):
    """A ReLU network on each ordered pair of tokens, summed (Santoro et al. 2017)."""

    def __init__(self, spec: ModuleSpec, *, relation_widths: tuple[int, ...]) -> None:
        super().__init__()
        if min(relation_widths, default=0) < 1:
            raise NeurosymError(f"relation_widths must be positive, not {list(relation_widths)}")
        # The first layer of a pair is a sum of two halves, each computed once for each token.
        self.left = nn.LazyLinear(relation_widths[0])
        self.right = nn.LazyLinear(relation_widths[0], bias=False)
        self.combine = nn.Sequential()
        for before, after in pairwise(relation_widths):
            self.combine.extend([nn.Linear(before, after), nn.ReLU()])

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        pairs = self.left(tokens)[:, :, None] + self.right(tokens)[:, None]
        relations: Tensor = self.combine(F.relu(pairs))
        return relations.sum((1, 2))


class PairMean(PairSum):
    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        return super().forward(call, tokens) / (tokens.shape[1] * tokens.shape[1])
