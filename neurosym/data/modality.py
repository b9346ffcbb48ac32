"""What a model reads of an example. It is decided here, once, from the model's encoder."""

from collections.abc import Collection
from typing import Literal

import attrs
import numpy as np

from neurosym.data.domain import Domain
from neurosym.data.examples import Arrays, Example, Sources
from neurosym.data.features.manifest import provenance_line
from neurosym.data.features.store import FeatureStore
from neurosym.data.formats.embedded_images import embeds_images
from neurosym.data.images import load_image, require_pixels
from neurosym.engine.blueprint import Part
from neurosym.nn.encoders import Detector, Encoder
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError

NEEDS = "inputs", "answers", "steps", "scenes", "images"
"""What some work may need of each example. The inputs are whatever the model reads."""


@attrs.frozen(kw_only=True)
class Modality:
    """``scenes`` stands for whatever the domain makes of an example, with no encoder between.

    A model that ``detects`` reads images, but takes a scene's own tokens in place of one. One whose
    encoder is ``frozen`` takes that encoder's stored output, if the store has its ``provenance``.
    """

    kind: Literal["scenes", "images", "features"]
    image_size: tuple[int, int] = (1, 1)
    provenance: str = ""
    detects: bool = False
    frozen: bool = False
    told_centres: bool = False

    @classmethod
    def of(cls, encoder: Encoder, part: Part) -> "Modality":
        if encoder.provenance is not None:
            return cls(kind="features", provenance=encoder.provenance)
        if encoder.image_size is None:
            return cls(kind="scenes")
        require_pixels("the encoder's image", *encoder.image_size)
        return cls(
            kind="images",
            image_size=encoder.image_size,
            provenance=provenance_line(encoder_facts(part)),
            detects=isinstance(encoder, Detector),
            frozen=encoder.frozen,
            told_centres=encoder.told_centres,
        )

    @property
    def aspect(self) -> float:
        return self.image_size[0] / self.image_size[1]

    def reads_scene_of(self, example: Example) -> bool:
        """If so, the network's tokens are the objects of the example's scene, in order."""
        return self.kind == "scenes" or (self.detects and example.image is None)

    def inputs(self, example: Example, domain: Domain, rng: np.random.Generator | None) -> Arrays:
        if self.reads_scene_of(example):
            return domain.inputs(example, rng)
        if self.kind == "features" or (self.frozen and example.features):
            if example.features is None:
                raise RecordError("the model reads a feature store; give it with --features")
            return example.features()
        if example.image is None:
            raise RecordError("the model reads images, and this example has none; give --images")
        image = load_image(example.image, self.image_size)
        if not self.told_centres:
            return {"image": image}
        centres = domain.object_regions(example.scene)[:, :2]
        return {"image": image, "centres": centres, "mask": np.ones(len(centres), bool)}

    def select(self, sources: Sources, domain: Domain, needs: Collection[str]) -> Sources:
        """Drop the files that will not be used, so that no fault in them can matter."""
        if not domain.needs_scenes:
            return sources
        used = {*needs, self.kind} if "inputs" in needs else set(needs)
        if self.told_centres and "inputs" in needs:
            used.add("scenes")
        if self.detects and sources.scenes and not sources.images and "images" not in needs:
            used = {"scenes" if each == "images" else each for each in used}
        if self.frozen and sources.features:
            used = {"features" if each == "images" else each for each in used} | {*needs}
        if "features" in used:
            self._require_like(sources)
        if "images" in used and sources.images is None:
            if not (sources.questions and embeds_images(sources.questions)):
                raise NeurosymError("this model reads images; give their folder with --images")
            sources = attrs.evolve(sources, images=sources.questions)
        if (scenes := bool(used & {"scenes", "steps"})) and sources.scenes is None:
            user = (
                "this model"
                if self.kind == "scenes" or self.told_centres
                else "this supervision or executor"
            )
            raise NeurosymError(f"{user} reads scenes; give their file with --scenes")
        return attrs.evolve(
            sources,
            scenes=sources.scenes if scenes else None,
            images=sources.images if "images" in used else None,
            features=sources.features if "features" in used else None,
        )

    def _require_like(self, sources: Sources) -> None:
        if (store := sources.features) is None:
            raise NeurosymError(
                "this model reads stored features; give their store with --features"
            )
        found = FeatureStore(store).provenance
        if not (
            found == self.provenance
            or (self.frozen and {*found.split()} > {*self.provenance.split()})
        ):
            cause = f"its features are not those that the model was trained on\n  store: {found}"
            raise NeurosymError(f"{cause}\n  model: {self.provenance}", at=store)


def encoder_facts(part: Part) -> dict[str, object]:
    """What a store's provenance says of the encoder that made it."""
    return {"encoder": fold(part.kind)} | {
        f"encoder.{name}": value for name, value in part.settings.items()
    }
