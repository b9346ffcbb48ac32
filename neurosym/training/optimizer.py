"""AdamW over the weights that are not frozen, with state that safetensors can hold."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from neurosym.training.freezing import Frozen
from neurosym.training.recipe import Recipe


class Optimizer:
    def __init__(
        self, model: nn.Module, recipe: Recipe, frozen: Frozen, device: torch.device
    ) -> None:
        self._recipe, self._frozen = recipe, frozen
        self._weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        # Small gradients would vanish in float16.
        self._scaler = torch.GradScaler(device.type, enabled=recipe.precision == "float16")
        matrices = [weight for weight in self._weights.values() if weight.ndim > 1]
        vectors = [weight for weight in self._weights.values() if weight.ndim <= 1]
        self._adam = torch.optim.AdamW(
            [{"params": matrices}],
            betas=(0.9, recipe.beta2),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        self._adam.add_param_group({"params": vectors, "weight_decay": 0.0})

    def clear(self) -> None:
        # An unused module's gradient must be None: Adam keeps moving on a zero one.
        self._adam.zero_grad(set_to_none=True)

    def backward(self, loss: Tensor) -> None:
        torch.autograd.backward(self._scaler.scale(loss))

    def descend(self, step: int) -> None:
        if all(weight.grad is None for weight in self._weights.values()):
            return
        if self._recipe.clip:
            self._scaler.unscale_(self._adam)
            nn.utils.clip_grad_norm_(self._weights.values(), self._recipe.clip, foreach=True)
        for group in self._adam.param_groups:
            group["lr"] = self._recipe.rate_at(step)
        self._scaler.step(self._adam)
        self._scaler.update()
        self._frozen.hold()

    def tensors(self) -> dict[str, Tensor]:
        scaling = self._scaler.state_dict().items()
        return {f"/{key}": torch.tensor(value) for key, value in scaling} | {
            f"{name}/{key}": value
            for name, weight in self._weights.items()
            for key, value in self._adam.state.get(weight, {}).items()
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
            self._adam.state[weight][key] = torch.empty_like(like).copy_(value)
