"""Other ways to attend than MAREO's."""

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.layers import Attended, EncoderLayer, check_attention
from neurosym.nn.positions import sine_positions
from neurosym.support.bounds import require_within


class SpatialAttention(nn.Module):
    """The mean of the tokens under a softmax of their match with the query.

    Its ``"attention"`` is that softmax, ``(token,)``.
    """

    def __init__(self, spec: ModuleSpec, *, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)

    def forward(self, call: Call, tokens: Tensor, query: Tensor) -> Tensor:
        weights = torch.einsum("btw,bw->bt", tokens, query).div(tokens.shape[2] ** 0.5).softmax(1)
        call.record("attention", weights)
        seen: Tensor = self.norm(torch.einsum("bt,btw->bw", weights, tokens - tokens.mean(1, True)))
        return seen


class SelfAttention(nn.Module):
    """MAREO-SA's channel weights: the sum over tokens of ``LayerNorm(z + MultiHead(z, z, z))``."""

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
        self.attention = nn.MultiheadAttention(width, heads, dropout, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.token_weight = token_weight

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        mixed, weights = self.attention(tokens, tokens, tokens, need_weights=call.tracing)
        if call.tracing:
            call.record("attention", weights.mean(1))
        attended: Tensor = self.norm(tokens + mixed)
        return attended.sum(1) * self.token_weight


class SequenceTransformer(nn.Module):
    """One encoder layer over tokens with sine positions."""

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int,
        sequence_heads: int = 8,
        feed_forward: int = 512,
        mimetic_init: float = 0.0,
    ) -> None:
        super().__init__()
        require_within("mimetic_init", mimetic_init, 0)
        self.layer = EncoderLayer(width, sequence_heads, feed_forward, dropout=0.0, norm="post")
        if mimetic_init:
            self.layer.attend_to_like(mimetic_init)

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        _, count, width = tokens.shape
        placed = tokens + sine_positions(count, width, like=tokens)
        attended: Attended = self.layer(placed, keep=count, weights=call.tracing)
        if attended.weights is not None:
            call.record("attention", attended.weights)
        return attended.tokens
