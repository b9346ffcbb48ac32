"""Starting from another model's weights."""

import torch
from torch import nn


@torch.no_grad()
def copy_weights(source: nn.Module, target: nn.Module) -> list[str]:
    """Copy each weight whose name and shape agree, and return the names of the others."""
    available = source.state_dict()
    fresh = []
    for name, weight in target.state_dict().items():
        if name in available and available[name].shape == weight.shape:
            weight.copy_(available[name])
        else:
            fresh.append(name)
    return fresh
