"""Operands in the shapes that a CPU's kernels are fastest on."""

import torch
import torch.nn.functional as F
from torch import Tensor

from neurosym.engine.devices import HAS_AVX512

_ROUND = 32
_LANES = 16 if HAS_AVX512 else 8
_FEW_ROWS = 12
_FEW_NUMBERS = 2**17
_FEW_MULTIPLICATIONS = 2**23


def worth_packing(multiplications: int) -> bool:
    """Whether leaving the padding out of a product saves more than it costs to gather the rest."""
    return multiplications >= _FEW_MULTIPLICATIONS


def present_rows(mask: Tensor) -> Tensor:
    """Flat indices, and enough padding to make a round number: each size compiles a kernel."""
    count = -(-int(mask.sum()) // _ROUND) * _ROUND
    return mask.flatten().argsort(descending=True, stable=True)[:count]


def padded_keys(keys: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """A softmax is several times slower over fewer keys than a vector has lanes."""
    batch, count, _ = keys.shape
    if count >= _LANES or batch < _FEW_ROWS:
        return keys, mask
    missing = _LANES - count
    mask = torch.arange(_LANES)[None] < count if mask is None else F.pad(mask, (0, missing))
    return F.pad(keys, (0, 0, 0, missing)), mask


def gelu(hidden: Tensor) -> Tensor:
    """torch gives contiguous input to oneDNN, whose set-up outweighs the work on a small one."""
    return F.gelu(hidden.mT).mT if hidden.numel() < _FEW_NUMBERS else F.gelu(hidden)
