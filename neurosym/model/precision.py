"""In what precision a part of a model computes."""

import functools
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import get_args

import torch
from torch import Tensor, nn

from neurosym.engine.products import is_wide
from neurosym.model.config import Precision
from neurosym.model.emulation import cpu_has, emulation, is_emulated
from neurosym.nn.encoders import Encoder
from neurosym.support.errors import NeurosymError, brief

logger = logging.getLogger(__name__)
_warn_once = functools.cache(logger.warning)


def resolved(precision: Precision, parts: Iterable[nn.Module], device: torch.device) -> Precision:
    """``auto`` is bfloat16 if the device has it, and most of the weights are in wide matrices."""
    if precision not in (known := get_args(Precision)):
        raise NeurosymError(f"there is no precision {brief(precision)}; use {', '.join(known)}")
    on_older_gpu = device.type == "cuda" and precision == "bfloat16" and not _has_bfloat16(device)
    if on_older_gpu or is_emulated(device, precision):
        _warn_once(f"{device} only emulates {precision}, which is slower than float32")
    if precision != "auto":
        return precision
    if not _has_bfloat16(device):
        return "float32"
    wide = narrow = 0
    for layer in (layer for part in parts for layer in part.modules()):
        for weight in () if isinstance(layer, nn.Embedding) else layer.parameters(recurse=False):
            if is_wide(weight):
                wide += weight.numel()
            elif not nn.parameter.is_lazy(weight) and weight.ndim > 1:
                narrow += weight.numel()
    return "bfloat16" if wide > narrow else "float32"


@contextmanager
def autocast(device: torch.device, precision: Precision) -> Iterator[None]:
    half = torch.float16 if precision == "float16" else torch.bfloat16
    enabled = precision in ("bfloat16", "float16")
    with torch.autocast(device.type, half, enabled=enabled), emulation(device, precision):
        yield


def encoded(
    encoder: Encoder, precision: Precision, inputs: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """Its output, with what autocast has halved back in float32."""
    device = next((each.device for each in inputs.values()), torch.device("cpu"))
    with autocast(device, resolved(precision, [encoder], device)):
        outputs = encoder(inputs)
    halves = torch.bfloat16, torch.float16
    return {name: each.float() if each.dtype in halves else each for name, each in outputs.items()}


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and cpu_has("bfloat16")
