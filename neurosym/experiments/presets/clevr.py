"""Transformer Module Networks on CLEVR."""

import attrs

from neurosym.pipeline.config import TrainConfig


def clevr_objects() -> TrainConfig:
    """A small tree TMN on object tokens, with fresh generated questions and every-step losses."""
    return TrainConfig(
        settings={"width": 48, "heads": 2, "slots": 10, "drift_penalty": 0.5},
        supervision="steps",
        steps=3000,
        batch_size=48,
        learning_rate=5e-3,
        beta2=0.98,
        weight_decay=0.05,
        validate_every=1000,
        workers=1,
        threads=1,
    )


def clevr_demo() -> TrainConfig:
    """``clevr-objects``, cut short."""
    return attrs.evolve(clevr_objects(), steps=500, validate_every=125, validation_size=300)


def clevr_cnn() -> TrainConfig:
    """A small tree TMN on a small CNN that trains with it. It needs images and their scenes."""
    return attrs.evolve(
        clevr_objects(),
        encoder="cnn",
        settings={"width": 64, "heads": 4},
        batch_size=32,
        learning_rate=2e-3,
        validate_every=500,
        workers=0,
        threads=None,
    )


def clevr_paper() -> TrainConfig:
    """TMN-Tree as Yamada et al. trained it: frozen ResNet-101 grids, and answers alone."""
    return TrainConfig(
        encoder="timm",
        settings={
            "width": 768,
            "heads": 12,
            "feed_forward": 3072,
            "layers": 1,
            "norm": "post",
            "dropout": 0.1,
            "answer_dropout": 0.5,
        },
        supervision="answer",
        steps=109_375,  # 20 passes over 700,000 questions
        batch_size=128,
        learning_rate=2e-5,
        warmup=0.0,
        clip=0.0,
        validate_every=5000,
        validation_size=10_000,
    )
