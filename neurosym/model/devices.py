"""Where to compute, and with how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from neurosym.support.errors import NeurosymError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device if it is there. By default CUDA, then MPS, then the CPU."""
    counts = {  # a GPU is counted even if its driver is too old for this torch
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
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


@contextmanager
def cpu_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
