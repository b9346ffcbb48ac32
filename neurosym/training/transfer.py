"""Starting from another model's weights."""

from collections.abc import Collection

import attrs
import torch
from torch import nn

from neurosym.nn.pretrained import marked


@attrs.frozen
class Inheritance:
    """The names of a model's weights by where they came from, and the old shapes of grown ones."""

    copied: list[str] = attrs.field(factory=list)
    grown: dict[str, tuple[int, ...]] = attrs.field(factory=dict)
    fresh: list[str] = attrs.field(factory=list)


@torch.no_grad()
def copy_weights(
    source: nn.Module, target: nn.Module, growth: Collection[tuple[int, int]]
) -> Inheritance:
    """Copy each weight by name.

    ``growth`` has each vocabulary's old and new size. A table with an axis that grew so keeps its
    old entries, which come first. A pretrained module takes no weights from one of another name.
    """
    available, inheritance = source.state_dict(), Inheritance()
    swapped = _swapped_pretrained(source, target)
    for name, weight in target.state_dict().items():
        old = None if name.startswith(swapped) else available.get(name)
        if old is None or old.ndim != weight.ndim:
            inheritance.fresh.append(name)
            continue
        changes = [
            sizes for sizes in zip(old.shape, weight.shape, strict=True) if sizes[0] != sizes[1]
        ]
        if not changes:
            inheritance.copied.append(name)
        elif len(changes) == 1 and changes[0] in growth:
            inheritance.grown[name] = tuple(old.shape)
        else:
            inheritance.fresh.append(name)
            continue
        weight[corner(old.shape)] = old
    return inheritance


def _swapped_pretrained(source: nn.Module, target: nn.Module) -> tuple[str, ...]:
    old, new = (
        {prefix: reference.name for prefix, (_, reference) in marked(each).items()}
        for each in (source, target)
    )
    return tuple(prefix for prefix in old.keys() & new.keys() if old[prefix] != new[prefix])


def corner(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(map(slice, shape))
