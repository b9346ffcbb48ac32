"""Settings are a constructor's keyword-only parameters, so a class declares them just once."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar, cast

from neurosym.support.conversion import Setting, convert, fold
from neurosym.support.errors import NeurosymError, located, suggestion

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., None])


def construct(constructor: Callable[..., T], settings: Mapping[str, Setting], *args: object) -> T:
    require_known(settings, declared_settings(constructor))
    return constructor(*args, **resolve_settings(constructor, settings))


def declared_settings(constructor: Callable[..., object]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(constructor, eval_str=True).parameters
    return {name: each for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}


def same_settings_as(other: Callable[..., object]) -> Callable[[F], F]:
    """For an ``__init__`` whose ``**settings`` are those that another declares."""
    return cast(Callable[[F], F], functools.wraps(other, assigned=()))


def require_known(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if fold(name) not in known:
            raise NeurosymError(f"unknown setting {name!r}{suggestion(name, known)}")


def resolve_settings(
    constructor: Callable[..., object], offered: Mapping[str, Setting]
) -> dict[str, Setting]:
    """A value for every setting of ``constructor``: the offered one, converted, or its default."""
    offered = {fold(name): value for name, value in offered.items()}
    resolved: dict[str, Setting] = {}
    for name, parameter in declared_settings(constructor).items():
        with located(f"setting {name}"):
            if name not in offered:
                if parameter.default is parameter.empty:
                    raise NeurosymError("it has no default, so it needs a value")
                resolved[name] = parameter.default
            elif parameter.annotation is parameter.empty:
                resolved[name] = offered[name]
            else:
                resolved[name] = cast(Setting, convert(offered[name], parameter.annotation))
    return resolved
