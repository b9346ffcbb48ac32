"""A frozen encoder's output, kept so that further questions about an image need not wait."""

import threading
from collections.abc import Hashable
from functools import partial

import attrs
import cachetools
import torch

from neurosym.data.examples import Arrays, Example
from neurosym.data.images import ImageSource, identity, load_image
from neurosym.model.config import Precision
from neurosym.model.precision import encoded
from neurosym.nn.encoders import Encoder

_MOST_BYTES = 200 * 10**6
_lock = threading.Lock()  # not a member, since a model must pickle


class SeenImages:
    def __init__(self) -> None:
        self._outputs = cachetools.LRUCache[Hashable, Arrays](_MOST_BYTES, getsizeof=_bytes)

    def with_features(
        self, example: Example, encoder: Encoder, device: torch.device, precision: Precision
    ) -> Example:
        if not encoder.frozen or example.features or example.image is None:
            return example
        output = partial(self._output, example.image, precision, encoder, device)
        return attrs.evolve(example, features=output)

    @cachetools.cachedmethod(
        lambda self: self._outputs,
        key=lambda _, image, precision, *__: (identity(image), precision),
        lock=lambda _: _lock,
    )
    @torch.no_grad()
    def _output(
        self, image: ImageSource, precision: Precision, encoder: Encoder, device: torch.device
    ) -> Arrays:
        pixels = torch.tensor(load_image(image, encoder.image_size or (1, 1)), device=device)
        outputs = encoded(encoder, precision, {"image": pixels[None]})
        return {name: each[0].cpu().numpy() for name, each in outputs.items()}


def _bytes(output: Arrays) -> int:
    return sum(each.nbytes for each in output.values())
