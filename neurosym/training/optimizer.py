"""Updates the weights that are not frozen, with state that safetensors can hold."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from neurosym.model.config import Recipe
from neurosym.training.freezing import Frozen
from neurosym.training.soap import Soap


class Optimizer:
    def __init__(
        self, model: nn.Module, recipe: Recipe, frozen: Frozen, device: torch.device
    ) -> None:
        self._recipe, self._frozen = recipe, frozen
        self._weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        # Small gradients would vanish in float16.
        self._scaler = torch.GradScaler(device.type, enabled=recipe.precision == "float16")
        weights = self._weights.values()
        linear = {
            each.weight for each in model.modules() if isinstance(each, nn.Linear | nn.Conv2d)
        }
        for_soap = linear if recipe.optimizer == "soap" else set()
        adam = torch.optim.AdamW(
            [{"params": [each for each in weights if each.ndim > 1 and each not in for_soap]}],
            betas=(0.9, recipe.beta2),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        vectors = [each for each in weights if each.ndim <= 1]
        adam.add_param_group({"params": vectors, "weight_decay": 0.0})
        soap = Soap(
            [each for each in weights if each in for_soap], recipe.beta2, recipe.weight_decay
        )
        self._rules = {each: soap if each in for_soap else adam for each in weights}

    def zero_grad(self) -> None:
        # An unused module's gradient must be None: momentum keeps it moving on a zero one.
        for weight in self._weights.values():
            weight.grad = None

    def backward(self, loss: Tensor) -> None:
        torch.autograd.backward(self._scaler.scale(loss))

    def step(self, step: int) -> None:
        due = dict.fromkeys(rule for each, rule in self._rules.items() if each.grad is not None)
        if not due:
            return
        for rule in due:
            self._scaler.unscale_(rule)
        if self._recipe.clip:
            norm = nn.utils.clip_grad_norm_(self._weights.values(), self._recipe.clip, foreach=True)
            if self._scaler.is_enabled() and len(due) > 1 and not norm.isfinite():
                due = {}  # clipping has spread one rule's overflow to the other, unseen
        for rule in due:
            for group in rule.param_groups:
                group["lr"] = self._recipe.rate_at(step)
            self._scaler.step(rule)
        self._scaler.update()
        self._frozen.hold()

    def tensors(self) -> dict[str, Tensor]:
        scaling = self._scaler.state_dict().items()
        return {f"/{key}": torch.tensor(value) for key, value in scaling} | {
            f"{name}/{key}": value
            for name, weight in self._weights.items()
            for key, value in self._rules[weight].state.get(weight, {}).items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        scaling = {path[1:]: value.item() for path, value in tensors.items() if path[0] == "/"}
        self._scaler.load_state_dict(scaling)
        for path, value in tensors.items():
            name, _, key = path.rpartition("/")
            if not name:
                continue
            weight = self._weights[name]
            # The fused step needs each moment laid out in memory as its weight is.
            like = weight if value.shape == weight.shape else value.to(weight.device)
            self._rules[weight].state[weight][key] = torch.empty_like(like).copy_(value)
