"""What a model sees in one example, and how its tokens stand to the objects of a scene."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.examples import Example
from neurosym.data.regions import showing_tokens
from neurosym.pipeline.model import Model
from neurosym.pipeline.symbolic import perceived_scenes
from neurosym.support.errors import NeurosymError


class Sight:
    """One example, encoded.

    Attributes:
        inputs: What the encoder gave, as a batch of one.
        scene: The scene whose objects the tokens are, in order, if they are any scene's.
        shape: ``(object,)`` or ``(row, column)`` for a TMN's tokens, and otherwise empty.
    """

    @torch.no_grad()
    def __init__(self, model: Model, example: Example) -> None:
        self._domain, self._truth = model.domain, example.scene
        self.inputs: Mapping[str, Tensor] = model.batch([example]).encoded(model.encoder)
        self._looks = model.encoder.image_size is not None
        self.scene = None if self._looks else example.scene
        if model.detects:
            (self.scene,) = perceived_scenes(self.inputs, model.domain)
        self.shape = tuple(self.inputs["features"].shape[1:-1]) if "features" in self.inputs else ()
        if len(self.shape) == 1 and "mask" in self.inputs:
            self.shape = (int(self.inputs["mask"].sum()),)

    @property
    def names(self) -> Sequence[str]:
        return () if self.scene is None else self._domain.object_names(self.scene)

    def in_words(self, tokens: frozenset[int]) -> str:
        names, indices = self.names, sorted(tokens)
        if names and len(indices) <= 2:
            return ", ".join(f"{names[index]} ({index})" for index in indices) or "nothing"
        noun = "cells" if len(self.shape) == 2 else "objects"
        return f"{noun} {', '.join(map(str, indices))}" if indices else "nothing"

    def regions(self) -> NDArray[np.float32]:
        """Where the tokens' objects are in the image. Empty where that is not known."""
        if "regions" in self.inputs:
            return self.inputs["regions"][0, : self.shape[0]].cpu().numpy()
        try:
            return self._domain.object_regions(self.scene)
        except NeurosymError:
            return np.zeros((0, 3), np.float32)

    def tokens_showing(self, objects: object) -> frozenset[int] | None:
        """Those of one or more objects of the true scene. None if one of them has no token."""
        wanted = sorted(as_set(objects))
        if not (self._looks and wanted):
            return frozenset(wanted)
        regions = torch.from_numpy(self._domain.object_regions(self._truth))
        device = self.inputs["features"].device
        shows = showing_tokens(regions[None].to(device), self.inputs)[0, wanted]
        return frozenset(shows.nonzero()[:, 1].tolist()) if shows.any(1).all() else None


def as_set(objects: object) -> frozenset[int]:
    """An object's index, or several."""
    return frozenset([objects] if isinstance(objects, int) else cast(Iterable[int], objects))
