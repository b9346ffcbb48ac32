"""Frozen pretrained weights, which checkpoints refer to by name and digest."""

import functools
import hashlib
from typing import TypeVar

import attrs
import torch
from torch import nn

M = TypeVar("M", bound=nn.Module)

_MARK = "_neurosym_pretrained"


@attrs.frozen(kw_only=True)
class Reference:
    name: str
    sha256: str


def mark_pretrained(module: M, name: str) -> M:
    """Freeze a module that was just loaded, so that checkpoints hold only its name and digest.

    Call it in the constructor of a module kind, an encoder or a parser, or in
    `Encoder.fetch_weights`. Loading a checkpoint runs that code again, and compares the digests.
    Weights that have changed since this call are stored whole.
    """
    setattr(module, _MARK, Reference(name=name, sha256=weights_digest(module)))
    return module.requires_grad_(False).eval()


def marked(part: nn.Module) -> dict[str, tuple[nn.Module, Reference]]:
    """The pretrained modules within a part, by the prefix of their weights' names."""
    return {
        f"{path}." if path else "": (module, getattr(module, _MARK))
        for path, module in part.named_modules(remove_duplicate=False)
        if hasattr(module, _MARK)
    }


def unchanged(part: nn.Module) -> dict[str, Reference]:
    """Those that still have the weights that they were marked with."""
    digest = functools.cache(weights_digest)  # many modules may share one
    return {
        prefix: reference
        for prefix, (module, reference) in marked(part).items()
        if digest(module) == reference.sha256
    }


def weights_digest(module: nn.Module) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(module.state_dict().items()):
        if not name.endswith("num_batches_tracked"):  # has no effect, and some files omit it
            digest.update(f"{name} {tuple(tensor.shape)}".encode())
            digest.update(tensor.cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return digest.hexdigest()
