"""A frozen encoder's output, kept so that further questions about an image need not wait."""

import hashlib
from collections.abc import Hashable
from functools import partial
from pathlib import Path

import attrs
import torch

from neurosym.data.examples import Arrays, Example
from neurosym.data.images import ImageSource, load_image, open_rgb
from neurosym.nn.encoders import Encoder

_MOST_BYTES = 500 * 10**6


class SeenImages:
    def __init__(self) -> None:
        self._outputs: dict[Hashable, Arrays] = {}

    def with_features(self, example: Example, encoder: Encoder, device: torch.device) -> Example:
        if not encoder.frozen or example.features or example.image is None:
            return example
        return attrs.evolve(example, features=partial(self._output, example.image, encoder, device))

    @torch.no_grad()
    def _output(self, image: ImageSource, encoder: Encoder, device: torch.device) -> Arrays:
        key = _identity(image)
        if (output := self._outputs.pop(key, None)) is None:
            pixels = torch.tensor(load_image(image, encoder.image_size or (1, 1)), device=device)
            encoded = encoder({"image": pixels[None]})
            output = {name: each[0].cpu().numpy() for name, each in encoded.items()}
        self._outputs[key] = output  # the latest comes last
        for oldest in list(self._outputs)[: -max(1, _MOST_BYTES // output["features"].nbytes)]:
            self._outputs.pop(oldest, None)
        return output


def _identity(image: ImageSource) -> Hashable:
    if isinstance(image, Path) and image.is_file():
        return image.resolve(), image.stat().st_mtime_ns, image.stat().st_size
    picture = open_rgb(image)
    return picture.size, hashlib.sha256(picture.tobytes()).digest()
