"""Fixed sine position codes."""

import torch
from einops import repeat
from torch import Tensor


def sine_positions(count: int, width: int, like: Tensor, *, base: float = 10_000.0) -> Tensor:
    """``(count, width)`` codes of 0, 1, 2, ..., with the device and dtype of ``like``."""
    channels = torch.arange(width, device=like.device)
    frequencies = base ** (-2 * (channels // 2) / width)
    angles = torch.arange(count, device=like.device)[:, None] * frequencies
    return torch.where(channels % 2 == 0, angles.sin(), angles.cos()).to(like.dtype)


def grid_positions(rows: int, columns: int, width: int, like: Tensor) -> Tensor:
    """``(rows * columns, width)``: half the channels code the row, and half the column."""
    # Grids are short, so the usual base would leave most channels all but constant.
    down = sine_positions(rows, width // 2, like, base=100.0)
    across = sine_positions(columns, width - width // 2, like, base=100.0)
    down = repeat(down, "row width -> (row column) width", column=columns)
    across = repeat(across, "column width -> (row column) width", row=rows)
    return torch.cat([down, across], dim=-1)
