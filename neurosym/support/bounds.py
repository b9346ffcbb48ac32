"""Range checks for numbers that users give."""

import math
from collections.abc import Callable

import attrs

from neurosym.support.errors import NeurosymError


def require_within(name: str, value: float, low: float, below: float = math.inf) -> None:
    if not low <= value < below:
        upper = "" if below == math.inf else f" and below {below}"
        raise NeurosymError(f"{name} must be at least {low}{upper}, not {value}")


def require_positive(**sizes: int) -> None:
    for name, size in sizes.items():
        require_within(name, size, 1)


def within(low: float, below: float = math.inf) -> Callable[..., None]:
    """An attrs validator. None passes."""

    def validate(_: object, field: "attrs.Attribute[float]", value: float | None) -> None:
        if value is not None:
            require_within(field.name, value, low, below)

    return validate
