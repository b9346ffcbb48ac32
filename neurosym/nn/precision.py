"""Parts of a network that autocast must leave alone."""

from contextlib import AbstractContextManager, nullcontext

import torch


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    # Asking would break a compiled graph in torch 2.11.
    if not (torch.compiler.is_compiling() or torch.amp.is_autocast_available(device.type)):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)
