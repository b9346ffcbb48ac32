"""MAREO and the CNN baselines on SVRT."""

from functools import partial

import attrs

from neurosym.domains.svrt.generator import SPATIAL
from neurosym.model.config import TrainConfig


def mareo_svrt(task: str) -> TrainConfig:
    """A compact MAREO on 1,000 generated images."""
    return TrainConfig(
        language="routine",
        routine="mareo",
        library="mareo-svrt",
        domain="svrt",
        task=task or "1",
        steps=1500 if task in map(str, SPATIAL) else 3500,
        batch_size=32,
        learning_rate=1.5e-3,
        weight_decay=0.05,
        validate_every=1000,
        validation_size=200,
        threads=1,
    )


def mareo_svrt_paper(task: str) -> TrainConfig:
    """The authors' sizes, with flips alone, for 100 passes over 1,000 images."""
    return attrs.evolve(
        mareo_svrt(task),
        library="mareo",
        domain_settings={"augment": "flips"},
        steps=3125,
        learning_rate=1e-4,
        weight_decay=0.0,
        validate_every=125,
        threads=None,
    )


def resnet(library: str, task: str) -> TrainConfig:
    return attrs.evolve(mareo_svrt_paper(task), routine="classifier", library=library)


resnet50, attention_resnet50 = partial(resnet, "resnet50"), partial(resnet, "attn-resnet50")


def svrt_model(name: str, task: str) -> TrainConfig:
    """A baseline by name, or else the routine of that name or file at the compact sizes."""
    compact = mareo_svrt(task)
    match name:
        case "mareo-paper":
            return mareo_svrt_paper(task)
        case "resnet50" | "attn-resnet50":
            return resnet(name, task)
        case "esbn" | "transformer":
            # MAREO's large bias would swamp dot products, and many tasks have only two objects.
            norm = {"norm_bias": 0.0, "norm_gains": [1.0], "norm_epsilon": 1.0}
            objects = {"view": "objects"}
            return compact.updated({"routine": name, "settings": norm, "domain_settings": objects})
        case "relation-network":
            return attrs.evolve(compact, routine=name, library="relation-network-svrt")
    return attrs.evolve(compact, routine=name)
