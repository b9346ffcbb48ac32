"""The Emergent Symbol Binding Network's controller and memory (Webb et al. 2021)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.routines.mareo import Control, State
from neurosym.support.bounds import require_positive


class KeyWriter(nn.Module):
    """An LSTM that reads a key with its confidence. Its ``query`` is the next key to write."""

    def __init__(self, spec: ModuleSpec, *, controller_width: int, key_width: int = 256) -> None:
        super().__init__()
        require_positive(key_width=key_width)
        self.lstm = nn.LSTMCell(key_width + 1, controller_width)
        self.key = nn.Linear(controller_width, key_width)
        self.gate = nn.Linear(controller_width, 1)

    def forward(self, call: Call, state: State, read: Tensor) -> Control:
        state = State(*self.lstm(read, state))
        out = state.hidden
        return Control(state, out, F.relu(self.key(out)), self.gate(out).sigmoid())


class KeyReader(nn.Module):
    """The stored keys, each with a confidence, weighed by how like the object their values are."""

    def __init__(self, spec: ModuleSpec, *, key_width: int = 256) -> None:
        super().__init__()
        self.key_width = key_width
        self.gain = nn.Parameter(torch.ones(1))
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, call: Call, keys: Tensor, values: Tensor, item: Tensor) -> Tensor:
        if not keys.shape[1]:
            return item.new_zeros(len(call), self.key_width + 1)
        matches = values @ item[..., None]
        weights = matches.softmax(1)
        call.record("attention", weights[..., 0])
        confidences = (self.gain * matches + self.bias).sigmoid()
        return (weights * torch.cat([keys, confidences], dim=2)).sum(1)
