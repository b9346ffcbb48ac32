"""A Transformer encoder layer that computes only the tokens that will be kept."""

from functools import partial
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.nn import cpu_kernels
from neurosym.nn.precision import full_precision
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError

Norm = Literal["pre", "post"]


class Attended(NamedTuple):
    tokens: Tensor
    weights: Tensor | None


def check_attention(width: int, heads: int, dropout: float) -> None:
    require_positive(width=width, heads=heads)
    require_within("dropout", dropout, 0, 1)
    if width % heads:
        raise NeurosymError(f"width ({width}) must be a multiple of heads ({heads})")


class EncoderLayer(nn.Module):
    """Self-attention and a GELU feed-forward block. With ``norm="post"`` it is BERT's layer."""

    def __init__(
        self,
        width: int,
        heads: int,
        feed_forward: int,
        dropout: float,
        norm: Norm,
        init_scale: float = 1.0,
    ) -> None:
        super().__init__()
        check_attention(width, heads, dropout)
        require_positive(feed_forward=feed_forward)
        self.heads = heads
        self.dropout = dropout
        self.norm_first = norm == "pre"
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, feed_forward)
        self.contract = nn.Linear(feed_forward, width)
        self.feed_forward_norm = nn.LayerNorm(width)
        with torch.no_grad():
            for weight in (*self.mix.parameters(), *self.contract.parameters()):
                weight.mul_(init_scale)

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None = None,
        *,
        keep: int,
        weights: bool = False,
        rest: Tensor | None = None,
        shortcuts: bool = False,
    ) -> Attended:
        """Update the first ``keep`` of ``(batch, token, width)`` tokens, reading all of them.

        Args:
            tokens: The sequence.
            mask: ``(batch, token)``, false for padding.
            keep: How many tokens to return.
            weights: Also return the ``(batch, head, keep, token)`` attention weights.
            rest: The end of the sequence, of which none is kept. Apart, it saves copies.
            shortcuts: Take those that a CPU gains from. Padding may then come out with any values.
        """
        # A GPU would have to wait for counts, and a compiler to make a graph for each branch.
        shortcuts = shortcuts and tokens.is_cpu and not torch.compiler.is_compiling()
        own = self._before_attention(tokens)
        context = own if rest is None else torch.cat([own, self._before_attention(rest)], dim=1)
        if keep == 1 and not weights and not (self.training and self.dropout):
            attended = Attended(self._attend_from_first(context, mask), None)
        else:
            attended = self._attend(_first(own, keep), context, mask, weights, shortcuts)
        kept = _first(tokens, keep) + self._drop(self.mix(attended.tokens))
        if not self.norm_first:
            kept = self.attention_norm(kept)
        work = kept.numel() * self.expand.out_features
        if shortcuts and mask is not None and keep > 1 and cpu_kernels.worth_packing(work):
            present, rows = cpu_kernels.present_rows(mask[:, :keep]), kept.flatten(0, 1)
            change = self._feed_forward(rows.index_select(0, present), shortcuts)
            kept = rows.index_add(0, present, change.to(rows.dtype)).view_as(kept)
        else:
            kept = kept + self._feed_forward(kept, shortcuts)
        return Attended(kept if self.norm_first else self.feed_forward_norm(kept), attended.weights)

    @torch.no_grad()
    def attend_to_like(self, strength: float) -> None:
        """Add the identity to the queries' and keys' weights (Trockman and Kolter 2023).

        So a token attends to those that are like it. It then takes in a copy of them.
        """
        width = self.query.in_features
        for weight in (self.key_value.weight[width:], self.mix.weight):
            weight.mul_(0.5).diagonal().add_(0.6)
        for weight in (self.query.weight, self.key_value.weight[:width]):
            weight.mul_(0.5).diagonal().add_(strength**0.5)

    def _attend(
        self, kept: Tensor, context: Tensor, mask: Tensor | None, show: bool, shortcuts: bool
    ) -> Attended:
        query = self.query(kept.contiguous()).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        joined = self.key_value(context)
        if shortcuts and not show:
            joined, mask = cpu_kernels.padded_keys(joined, mask)
        pair = joined.unflatten(-1, (2, self.heads, -1)).unbind(2)
        key, value = (each.transpose(1, 2) for each in pair)
        dropout, scale = self.dropout if self.training else 0.0, query.shape[-1] ** -0.5
        mixed, weights = _attention(query, key, value, mask, dropout, scale), None
        if show:
            scores = query @ key.mT * scale
            scores = scores if mask is None else scores.where(mask[:, None, None, :], -torch.inf)
            weights = scores.softmax(-1)
        return Attended(mixed.transpose(1, 2).flatten(2), weights)

    def _attend_from_first(self, context: Tensor, mask: Tensor | None) -> Tensor:
        """With one query, it is cheaper to project it and its result than all keys and values."""
        query = self.query(context[:, 0]).unflatten(-1, (self.heads, -1)).transpose(0, 1)
        to_key, to_value = self.key_value.weight.view(2, self.heads, -1, context.shape[-1]).unbind()
        probes = (query @ to_key).transpose(0, 1)[:, None]  # the key's bias cancels in the softmax
        tokens = context[:, None]
        mixed = _attention(probes, tokens, tokens, mask, 0.0, query.shape[-1] ** -0.5)
        values: Tensor = (mixed[:, 0].transpose(0, 1) @ to_value.mT).transpose(0, 1).flatten(1)
        return (values + self.key_value.bias[context.shape[-1] :])[:, None]

    def _feed_forward(self, tokens: Tensor, shortcuts: bool) -> Tensor:
        tokens = self.feed_forward_norm(tokens) if self.norm_first else tokens
        gelu = cpu_kernels.gelu if shortcuts else F.gelu
        return self._drop(self.contract(gelu(self.expand(tokens))))

    def _before_attention(self, tokens: Tensor) -> Tensor:
        return self.attention_norm(tokens) if self.norm_first else tokens

    def _drop(self, tokens: Tensor) -> Tensor:
        return F.dropout(tokens, self.dropout) if self.training and self.dropout else tokens


def _attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout: float, scale: float
) -> Tensor:
    visible = None if mask is None else mask[:, None, None, :]
    attend = partial(
        F.scaled_dot_product_attention, attn_mask=visible, dropout_p=dropout, scale=scale
    )
    if not (query.is_cpu and torch.is_autocast_enabled("cpu")):
        return attend(query, key, value)
    with full_precision(query.device):  # a CPU's kernel is several times slower in half precision
        return attend(query.float(), key.float(), value.float())


def _first(tokens: Tensor, count: int) -> Tensor:
    """Even a slice of everything would cost a copy in the backward pass."""
    return tokens if count == tokens.shape[1] else tokens[:, :count]


def encoder_layers(
    count: int,
    width: int,
    heads: int,
    feed_forward: int,
    dropout: float,
    norm: Norm,
    scale: float,
    mimetic: float = 0.0,
) -> nn.ModuleList:
    """A ``feed_forward`` of 0 means twice the width."""
    require_within("mimetic_init", mimetic, 0)
    sizes = width, heads, feed_forward or 2 * width
    layers = [EncoderLayer(*sizes, dropout, norm, scale) for _ in range(count)]
    for layer in layers if mimetic else ():
        layer.attend_to_like(mimetic)
    return nn.ModuleList(layers)


def run_layers(
    layers: nn.ModuleList,
    tokens: Tensor,
    mask: Tensor | None,
    *,
    keep: int | None,
    weights: bool = False,
    rest: Tensor | None = None,
    shortcuts: bool = False,
) -> Attended:
    """Only the last layer is given ``keep`` and ``weights``. With no ``keep``, all is kept."""
    *inner, last = layers
    if rest is not None and (inner or keep is None):
        tokens, rest = torch.cat([tokens, rest], dim=1), None
    for layer in inner:
        tokens = layer(tokens, mask, keep=tokens.shape[1], shortcuts=shortcuts).tokens
    keep = keep or tokens.shape[1]
    done: Attended = last(tokens, mask, keep=keep, weights=weights, rest=rest, shortcuts=shortcuts)
    return done
