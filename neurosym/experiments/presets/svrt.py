"""MAREO and the CNN baselines on SVRT."""

import math
from functools import partial
from pathlib import Path

import attrs

from neurosym.domains.svrt.generator import SAME_DIFFERENT, SPATIAL
from neurosym.model.config import TrainConfig

PLAIN_ADAM = {"warmup": 0.0, "hold": 0.999, "clip": 0.0, "weight_decay": 0.0}
"""The MAREO paper's optimiser: one rate throughout, and no clipping."""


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
        precision="auto",
    )


def mareo_svrt_paper(task: str, samples: int = 1000) -> TrainConfig:
    """The authors' sizes, with flips alone, for 100 passes over the images."""
    return attrs.evolve(
        mareo_svrt(task).updated(PLAIN_ADAM),
        library="mareo",
        domain_settings={"augment": "flips", "samples": samples},
        steps=math.ceil(100 * samples / 32),
        learning_rate=1e-4,
        validate_every=125,
        threads=None,
    )


def mareo_svrt_large(task: str) -> TrainConfig:
    """The authors' routine behind a smaller encoder, on 64 x 64 pixels, with the compact recipe."""
    stages = ["smooth 2", "conv 24 5", "max 2", "norm", "block 48", "max 2", "block 64", "block 64"]
    stages += ["max 2", "block 128", "block 128"]
    sizes = {"width": 128, "controller_width": 512, "relation_widths": [512, 256], "stages": stages}
    return mareo_svrt(task).updated({"settings": sizes, "learning_rate": 1e-3})


def similarity_svrt(task: str) -> TrainConfig:
    """Our own routine, which is given an image's connected components."""
    return attrs.evolve(
        mareo_svrt(task),
        routine="similarity-svrt",
        library="similarity-svrt",
        domain_settings={"view": "components", "augment": "none"},
        steps=400,
        learning_rate=1e-2,
    )


def similarity_svrt_learned(task: str) -> TrainConfig:
    """The same routine on pixels alone, with the shipped ``svrt-glimpses`` to say where to look."""
    return attrs.evolve(
        similarity_svrt(task),
        library="similarity-svrt-learned",
        domain_settings={"augment": "flips"},
        init_from=Path("svrt-glimpses"),
        freeze=("network.library.module_encode",),
    )


def svrt_glimpses(task: str) -> TrainConfig:
    """Learns to find shapes in noise, from the outlines of 1,000 images of each task."""
    every = sorted(SAME_DIFFERENT + SPATIAL)
    return attrs.evolve(
        similarity_svrt(task or ",".join(map(str, every))),
        library="similarity-svrt-learned",
        supervision="outlines",
        domain_settings={"view": "outlines", "augment": "flips", "samples": 1000 * len(every)},
        steps=5000,
        batch_size=16,
        optimizer="soap",
        learning_rate=5e-3,
        warmup=0.02,
        hold=0.3,
        beta2=0.98,
        weight_decay=0.02,
        validation_size=460,
    )


def resnet(library: str, task: str, samples: int = 1000) -> TrainConfig:
    return attrs.evolve(mareo_svrt_paper(task, samples), routine="classifier", library=library)


resnet50, attention_resnet50 = partial(resnet, "resnet50"), partial(resnet, "attn-resnet50")
