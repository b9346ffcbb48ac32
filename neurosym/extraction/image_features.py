"""Run an encoder over images, as a feature store's source."""

import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from neurosym.data.features.source import Entry, FolderSource, Source
from neurosym.data.images import ImageSource, list_images, load_image
from neurosym.data.modality import encoder_facts
from neurosym.engine.blueprint import Part
from neurosym.extraction.backbones import open_backbone
from neurosym.model.config import Precision
from neurosym.model.devices import choose_device
from neurosym.model.precision import encoded
from neurosym.model.registries import Registries
from neurosym.nn.encoders import Encoder, FrozenBackbone
from neurosym.nn.pretrained import weights_digest
from neurosym.support.conversion import Setting, fold
from neurosym.support.errors import NeurosymError

_KNOWN_OUTPUTS = {"features", "mask", "boxes", "regions", "window"}  # places are not stored


class Encoding(NamedTuple):
    """An encoder with its spec, and how to run it."""

    encoder: Encoder
    part: Part
    device: torch.device
    precision: Precision
    batch_size: int


def encoded_folder(
    folder: Path,
    *,
    backbone: str | None,
    encoder: str | None,
    settings: Mapping[str, Setting],
    registries: Registries,
    seed: int,
    device: str | None,
    precision: Precision,
    batch_size: int,
) -> "EncodedImages":
    """``seed`` decides any weights that are not pretrained, so that a second run has the same."""
    files, target = list_images(folder), choose_device(device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        opened = open_backbone(backbone, encoder, settings, registries)
        return EncodedImages(folder, files, Encoding(*opened, target, precision, batch_size))


class EncodedImages(FolderSource):
    def __init__(self, folder: Path, files: Sequence[Path], encoding: Encoding) -> None:
        super().__init__(folder, {}, files, [file.name for file in files])
        self._encoding = _Encoded(files, encoding)
        self.facts = self._encoding.facts

    def entries(self, start: int) -> Iterator[Entry]:
        pairs = zip(self.files[start:], self._encoding.features(start), strict=True)
        return (Entry(file.name, str(file), features) for file, features in pairs)


class EncodedDrawings(Source):
    """Generated images, which are told apart by their ``repr``, and stored without ids."""

    def __init__(self, images: Sequence[ImageSource], encoding: Encoding) -> None:
        self._encoding = _Encoded(images, encoding)
        self._digest = hashlib.sha256(repr(list(images)).encode()).hexdigest()
        super().__init__(Path("generated images"), self._encoding.facts, [], len(images))

    def entries(self, start: int) -> Iterator[Entry]:
        numbered = enumerate(self._encoding.features(start), start)
        return (Entry(None, f"generated image {row}", features) for row, features in numbered)

    def digest(self, images: int | None) -> str:
        return self._digest


class _Encoded:
    def __init__(self, images: Sequence[ImageSource], encoding: Encoding) -> None:
        encoder, part, device, self._precision, batch_size = encoding
        if encoder.image_size is None or encoder.told_centres:
            raise NeurosymError(f"the encoder {part.kind} does not read images, or not those alone")
        self._images, self._encoder, self._size = images, encoder.eval(), encoder.image_size
        self._device, self._batch_size = device, batch_size
        self._batch = functools.lru_cache(1)(self._encoded)  # the first is asked for twice
        # Gives lazy layers their weights, on the CPU so that every device gets the same.
        blank = np.zeros((1, *self._size[::-1], 3), np.uint8)
        _encode(encoder, blank, torch.device("cpu"), self._precision)
        self.facts = _facts(encoder, part, self._size)
        encoder.to(device)

    def features(self, start: int) -> Iterator[NDArray[np.floating]]:
        # Rounding can depend on the batch, so a resumed run keeps the first run's batches.
        for first in range(start - start % self._batch_size, len(self._images), self._batch_size):
            yield from self._batch(first)[max(0, start - first) :]

    def _encoded(self, first: int) -> list[NDArray[np.floating]]:
        batch = self._images[first : first + self._batch_size]
        images = np.stack([load_image(each, self._size) for each in batch])
        return _encode(self._encoder, images, self._device, self._precision)


@torch.no_grad()
def _encode(
    encoder: Encoder, images: NDArray[np.uint8], device: torch.device, precision: Precision
) -> list[NDArray[np.floating]]:
    try:
        outputs = encoded(encoder, precision, {"image": torch.from_numpy(images).to(device)})
    except torch.OutOfMemoryError:
        raise NeurosymError(f"{device} is out of memory; lower --batch-size") from None
    except (RuntimeError, AssertionError) as error:  # such as an image size that it cannot take
        raise NeurosymError(f"the encoder cannot run: {error}") from error
    features = outputs.get("features")
    if features is None or features.ndim not in (3, 4) or outputs.keys() - _KNOWN_OUTPUTS:
        found = {name: tuple(each.shape) for name, each in outputs.items()}
        raise NeurosymError(
            "a store holds features of shape (batch, row, column, feature), or (batch, token, "
            f"feature) with an optional mask, but the encoder gives {found}"
        )
    arrays = list(features.float().cpu().numpy())
    if "mask" not in outputs:
        return arrays
    masks = outputs["mask"].bool().cpu().numpy()
    return [array[mask] for array, mask in zip(arrays, masks, strict=True)]


def _facts(encoder: Encoder, part: Part, size: tuple[int, int]) -> dict[str, object]:
    facts: dict[str, object] = {
        "source": "images",
        "encoder": fold(part.kind),
        "image_size": f"{size[0]}x{size[1]}",
        "weights": f"sha256:{weights_digest(encoder)[:16]}",
    }
    if type(encoder) is not FrozenBackbone:  # its normalisation is in its code or its settings
        return facts | encoder_facts(part)
    facts["backbone"] = str(part.settings["backbone"]).removeprefix("timm/")
    for name in ("mean", "std"):
        facts[name] = ",".join(f"{each:g}" for each in encoder.get_buffer(name).flatten().tolist())
    return facts
