"""Weights that training must leave as they are."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import torch
from torch import nn

from neurosym.nn.pretrained import marked
from neurosym.support.errors import NeurosymError
from neurosym.training.transfer import Inheritance, corner

INHERITED = "inherited"


class Frozen:
    """Stops the gradients of the weights that match a pattern, or lie in a module that does.

    The pattern ``inherited`` means all that came from another model. Of a table that grew, that is
    only a part, which `hold` puts back after each step.
    """

    def __init__(self, model: nn.Module, patterns: Sequence[str], inheritance: Inheritance) -> None:
        weights = dict(model.named_parameters())
        for pattern in patterns:
            for name in _matching(pattern, list(weights), inheritance):
                weights[name].requires_grad_(False)
        if not any(weight.requires_grad for weight in weights.values()):
            raise NeurosymError("--freeze leaves nothing to train")
        self._parts = [
            (weights[name], weights[name].detach()[corner(shape)].clone())
            for name, shape in inheritance.grown.items()
            if INHERITED in patterns and name in weights
        ]

    @torch.no_grad()
    def hold(self) -> None:
        for weight, old in self._parts:
            weight[corner(old.shape)] = old


def start_training(model: nn.Module) -> None:
    """Train mode, except that frozen layers keep their running statistics too."""
    model.train()
    for module in model.modules():
        weights = list(module.parameters(recurse=False))
        if weights and not any(weight.requires_grad for weight in weights):
            module.training = False
    for pretrained, _ in marked(model).values():
        pretrained.train(any(weight.requires_grad for weight in pretrained.parameters()))


def _matching(pattern: str, names: Sequence[str], inheritance: Inheritance) -> list[str]:
    if pattern == INHERITED:
        if not inheritance.copied:
            raise NeurosymError(f"--freeze {INHERITED} needs --init-from")
        return [name for name in inheritance.copied if name in names]
    found = [
        name for name in names if fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")
    ]
    if not found:
        owners = dict.fromkeys(".".join(name.split(".")[:3]) for name in names)
        examples = ", ".join(list(owners)[-3:])
        raise NeurosymError(f"--freeze {pattern!r} matches no weight; names look like {examples}")
    return found
