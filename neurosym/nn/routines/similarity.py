"""A relational bottleneck."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec


class Similarities(nn.Module):
    """How alike each pair of tokens is, and nothing else about them."""

    _SOFTENING = 1e-3

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(1)

    def forward(self, call: Call, tokens: Tensor) -> Tensor:
        count = tokens.shape[1]
        first, second = torch.triu_indices(count, count, 1, device=call.device)
        unit = F.normalize(tokens.to(self.norm.weight.dtype), dim=2)
        cosines = (unit[:, first] * unit[:, second]).sum(2)  # autocast would round a matrix product
        # Glyphs are all somewhat alike; the log spreads out the cosines near 1, where "same" lies.
        closeness: Tensor = self.norm(-torch.log(1 + self._SOFTENING - cosines)[:, None])
        return closeness[:, 0]
