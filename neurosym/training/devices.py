"""Choosing where to compute."""

import torch

from neurosym.support.errors import NeurosymError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device if it is there. By default CUDA, then MPS, then the CPU."""
    counts = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    if name is None:
        return torch.device(present[0])
    kind, _, index = str(name).strip().casefold().partition(":")
    if not (index or "0").isdecimal() or int(index or 0) >= counts.get(kind, 0):
        found = ", ".join(f"{counts[kind]} {kind}" for kind in present)
        raise NeurosymError(f"the device {str(name)!r} is not available; torch finds {found}")
    return torch.device(f"{kind}:{index}" if index else kind)
