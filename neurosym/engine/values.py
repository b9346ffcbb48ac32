"""The values that modules exchange: tensors, or NamedTuples of them, batch first."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from neurosym.support.errors import NeurosymError

Value: TypeAlias = Tensor | tuple["Value", ...]
"""What a module takes and returns: a tensor, or a NamedTuple of them."""


def select(value: Value, field: str | None) -> Value:
    if field is None:
        return value
    if field not in getattr(value, "_fields", ()):
        found = type(value).__name__
        raise NeurosymError(
            f"a step reads the field {field}, but its input's module gave a {found}"
        )
    selected: Value = getattr(value, field)
    return selected


def concatenate(values: Sequence[Value]) -> Value:
    first = values[0]
    if len(values) == 1:
        return first
    if isinstance(first, Tensor):
        return torch.cat(values)  # type: ignore[arg-type]
    return _like(first, map(concatenate, zip(*values, strict=True)))


def split(value: Value, sizes: Sequence[int]) -> Sequence[Value]:
    if isinstance(value, Tensor):
        return value.split_with_sizes(sizes)
    fields = [split(field, sizes) for field in value]
    return [_like(value, piece) for piece in zip(*fields, strict=True)]


def singles(value: Value) -> Sequence[Value]:
    """A batch of one for each row."""
    first = next(leaf for leaf in leaves(value) if isinstance(leaf, Tensor))
    return split(value, [1] * len(first))


def take(value: Value, rows: Tensor) -> Value:
    return mapped(value, lambda tensor: tensor.index_select(0, rows))


def mapped(value: Value, change: Callable[[Tensor], Tensor]) -> Value:
    if isinstance(value, Tensor):
        return change(value)
    return _like(value, (mapped(field, change) for field in value))


def row(value: Value, index: int) -> Value:
    """One example's part, without the batch axis."""
    return mapped(value, lambda tensor: tensor[index])


def as_batch(value: Value) -> Value:
    """The inverse of `row`."""
    return mapped(value, lambda tensor: tensor[None])


def layout(value: Value) -> Hashable:
    """Equal for values that can be concatenated."""
    if isinstance(value, Tensor):
        return value.shape[1:], value.dtype
    return type(value), *map(layout, value)


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        for field in value:
            yield from leaves(field)
    else:
        yield value


def _like(template: tuple[Value, ...], fields: Iterable[Value]) -> Value:
    return type(template)(*fields)
