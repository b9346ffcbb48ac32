"""What differs from one device to another."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def moved(tensor: Tensor, device: torch.device) -> Tensor:
    """Only a copy to CUDA is not waited for. Any other could be read before it has arrived."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def uploaded(indices: Iterable[int], device: torch.device) -> Tensor:
    tensor = torch.from_numpy(np.fromiter(indices, np.int64))
    return moved(tensor.pin_memory() if device.type == "cuda" else tensor, device)


def allow_backward(model: nn.Module) -> None:
    """cuDNN has no backward pass for a recurrent layer in eval mode.

    So such a layer goes into train mode, and gives up its dropout, which is all that differs.
    """
    for layer in model.modules():
        if isinstance(layer, nn.RNNBase) and not layer.training:
            layer.training, layer.dropout = True, 0.0
