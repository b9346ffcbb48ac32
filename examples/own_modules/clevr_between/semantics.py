"""What ``between`` means, for ``neurosym solve`` and for step supervision."""

from collections.abc import Callable
from functools import partial
from typing import cast

import neurosym as ns

Relate = Callable[[object, str, int], frozenset[int]]


def between(
    relate: Relate, scene: object, objects: frozenset[int], one: int, other: int
) -> frozenset[int]:
    """An Object is its index in the scene, and an ObjectSet a frozenset of them."""
    left = relate(scene, "left", one) | relate(scene, "left", other)
    right = relate(scene, "right", one) | relate(scene, "right", other)
    return objects & left & right


def make_domain(*, task: str = "clevr") -> ns.Domain:
    """CLEVR's reader, generator and metrics, with semantics for one more operation."""
    domain = ns.Registries().domains["clevr"](task=task)
    relate = cast(Relate, domain.semantics["relate"])
    domain.semantics = {**domain.semantics, "between": partial(between, relate)}
    return domain
