"""From a source's arrays to the checked rows of a store."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosym.data.features.source import Entry
from neurosym.support.errors import RecordError

BOX_ENCODING = "relative:x1,y1,x2,y2,area"


class Layout(NamedTuple):
    """What all of a store's images have in common. ``features`` does not count the box."""

    grid: tuple[int, ...]
    features: int
    boxes: bool

    @classmethod
    def of(cls, entry: Entry) -> "Layout":
        *axes, features = entry.features.shape
        return cls(tuple(axes) if len(axes) == 2 else (), features, entry.boxes is not None)

    @property
    def width(self) -> int:
        return self.features + 5 * self.boxes

    def facts(self) -> dict[str, object]:
        if self.grid:
            return {"features": self.features, "grid": "x".join(map(str, self.grid))}
        return {"features": self.features, "boxes": BOX_ENCODING if self.boxes else "none"}

    def __str__(self) -> str:
        if self.grid:
            return f"a {self.grid[0]} x {self.grid[1]} grid of {self.features} features"
        return f"regions of {self.features} features with{'' if self.boxes else 'out'} boxes"


def stored_tokens(
    entry: Entry, layout: Layout, regions: int | None, dtype: np.dtype[np.floating]
) -> NDArray[np.floating]:
    """``(token, feature)``, each region followed by its box."""
    if not layout.grid and entry.features.ndim == 2 and not len(entry.features):
        return np.empty((0, layout.width), dtype)  # no regions, so no size to disagree on
    if (found := Layout.of(entry)) != layout:
        raise RecordError(f"the feature size changed: it has {found}, but others have {layout}")
    tokens = entry.features.reshape(-1, layout.features)[:regions]
    _require_finite("features", tokens)
    with np.errstate(over="ignore"):
        if entry.boxes is not None:
            boxes = entry.boxes[:regions]
            _require_finite("boxes", boxes)
            areas = (boxes[:, 2:] - boxes[:, :2]).prod(1, keepdims=True)
            tokens = np.concatenate([tokens, boxes, areas], axis=1)
        stored = np.ascontiguousarray(tokens, dtype)
    if not np.isfinite(stored).all():
        fix = "; leave out --fp16" if dtype.itemsize == 2 else ""
        raise RecordError(
            f"the value {tokens[~np.isfinite(stored)][0]:g} overflows fp{8 * dtype.itemsize}, "
            f"whose largest is {np.finfo(dtype).max:g}{fix}"
        )
    return stored


def as_floats(array: NDArray[np.generic], name: str) -> NDArray[np.floating]:
    if array.dtype.kind not in "biuf":
        raise RecordError(f"{name} should be real numbers, found {array.dtype}")
    return np.asarray(array, np.result_type(array.dtype, np.float32))


def relative_boxes(boxes: NDArray[np.floating], width: int, height: int) -> NDArray[np.floating]:
    """From pixels to fractions of the image."""
    if not (0 < width < 2**31 and 0 < height < 2**31):
        raise RecordError(f"an image cannot be {width} x {height} pixels")
    return np.asarray(boxes / np.array([width, height, width, height], np.float32))


def _require_finite(name: str, values: NDArray[np.floating]) -> None:
    if not np.isfinite(values).all():
        token, column = np.argwhere(~np.isfinite(values))[0]
        found = "NaN" if np.isnan(values[token, column]) else "an infinity"
        raise RecordError(f"its {name} hold {found} (token {token}, number {column})")
