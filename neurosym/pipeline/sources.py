"""Which of a dataset's files a model reads."""

from pathlib import Path

import attrs

from neurosym.data.domain import Domain
from neurosym.data.examples import Sources, Supervision
from neurosym.data.features.store import FeatureStore
from neurosym.nn.encoders import Detector, Encoder
from neurosym.support.errors import NeurosymError


def sources_for(
    sources: Sources, domain: Domain, encoder: Encoder, supervision: Supervision | None = None
) -> Sources:
    """Drop the files that a model will not use, so that no fault in them can matter."""
    if not domain.needs_scenes:
        return sources
    if supervision == "programs":
        return Sources(questions=sources.questions)
    stored, images = encoder.provenance is not None, encoder.image_size is not None
    if stored:
        _require_like(sources.features, encoder.provenance)
    if isinstance(encoder, Detector) and supervision != "objects" and sources.scenes:
        images = sources.images is not None
    scenes = supervision in ("steps", "objects") or not (images or stored)
    if images and sources.images is None:
        raise NeurosymError("this model reads images; give their folder with --images")
    if scenes and sources.scenes is None:
        user = f"supervision by {supervision}" if images or stored else "this model"
        raise NeurosymError(f"{user} reads scenes; give their file with --scenes")
    return attrs.evolve(
        sources,
        scenes=sources.scenes if scenes else None,
        images=sources.images if images else None,
        features=sources.features if stored else None,
    )


def _require_like(store: Path | None, provenance: str | None) -> None:
    if store is None:
        raise NeurosymError("this model reads stored features; give their store with --features")
    if (found := FeatureStore(store).provenance) != provenance:
        cause = f"its features are not those that the model was trained on\n  store: {found}"
        raise NeurosymError(f"{cause}\n  model: {provenance}", at=store)
