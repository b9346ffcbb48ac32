"""Transformer Module Networks on CLEVR."""

from pathlib import Path

import attrs

from neurosym.model.config import TrainConfig


def _every_step() -> TrainConfig:
    """What the presets with a loss on every step start from."""
    return TrainConfig(
        settings={"width": 48, "heads": 2, "slots": 10, "drift_penalty": 0.4},
        supervision="steps",
        steps=3000,
        batch_size=48,
        learning_rate=5e-3,
        beta2=0.98,
        weight_decay=0.05,
        validate_every=1000,
        workers=1,
        threads=1,
        precision="auto",
    )


def clevr_objects(task: str = "") -> TrainConfig:
    """A small tree TMN on object tokens, with fresh generated questions and every-step losses."""
    return _every_step().updated(
        {
            "settings": {"init_scale": 0.2, "drift_penalty": 0.15},
            "steps": 1100,
            "batch_size": 96,
            "learning_rate": 1e-2,
            "hold": 0.15,
            "beta2": 0.95,
            "weight_decay": 0.02,
            "validate_every": 550,
        }
    )


def clevr_answers(task: str = "") -> TrainConfig:
    """A small tree TMN on object tokens that learns from answers alone, as the paper's does."""
    return TrainConfig(
        settings={"width": 48, "heads": 4, "slots": 10, "init_scale": 0.2},
        curriculum=True,
        steps=1400,
        batch_size=384,
        optimizer="soap",
        learning_rate=4e-3,
        warmup=0.02,
        hold=0.75,
        beta2=0.98,
        weight_decay=0.05,
        validate_every=1400,
        validation_size=1000,
        threads=1,
        precision="auto",
    )


def clevr_demo(task: str = "") -> TrainConfig:
    """The model of ``clevr-objects``, in a short run."""
    return attrs.evolve(_every_step(), steps=500, validate_every=125, validation_size=300)


def clevr_detector(task: str = "") -> TrainConfig:
    """The shipped model's detector, on a fresh rendered image for every example."""
    return TrainConfig(
        encoder="detector",
        settings=_every_step().settings,
        domain_settings={"images": True, "questions_per_scene": 1},
        supervision="objects",
        steps=5000,
        batch_size=12,
        learning_rate=3e-3,
        beta2=0.99,
        weight_decay=0.03,
        clip=5.0,
        validate_every=5000,  # so few images could not tell the best checkpoint from a lucky one
        validation_size=300,
        workers=1,
        threads=1,
        precision="auto",
    )


def clevr_pixels(task: str = "") -> TrainConfig:
    """Gets a ``clevr-objects`` network used to what its frozen detector makes of images."""
    return attrs.evolve(
        _every_step(),
        init_from=Path("clevr"),
        encoder="detector",
        freeze=("encoder",),
        domain_settings={"images": True, "questions_per_scene": 16},
        steps=600,
        learning_rate=5e-4,
        validate_every=300,
        validation_size=3000,
    )


def clevr_parser(task: str = "") -> TrainConfig:
    """A new question parser for a model, by default the shipped one."""
    return TrainConfig(
        init_from=Path("clevr"),
        supervision="programs",
        steps=2000,
        batch_size=32,
        learning_rate=3e-3,
        beta2=0.98,
        weight_decay=0.05,
        validation_fraction=0.05,
        validate_every=500,
        precision="auto",
    )


def clevr_parser_from_answers(task: str = "") -> TrainConfig:
    """A new question parser from a few programs, and otherwise from answers and scenes."""
    return attrs.evolve(
        clevr_parser(),
        supervision="program-search",
        supervision_settings={"pretraining": 100},
        parser_settings={"kind": "aligning", "width": 48},
        steps=800,
        learning_rate=1e-2,
        hold=0.4,
        validation_size=300,
    )


def clevr_humans(task: str = "") -> TrainConfig:
    """``clevr-objects`` in the language of people's questions."""
    return attrs.evolve(
        _every_step(),
        language="clevr-humans",
        library="clevr-humans",
        settings=_every_step().settings | {"init_scale": 0.2},
        steps=2500,
        batch_size=192,
        optimizer="soap",
        learning_rate=4e-3,
        warmup=0.02,
        hold=0.3,
        validate_every=500,
        validation_size=1000,
        workers=0,
    )


def clevr_humans_parser(task: str = "") -> TrainConfig:
    """A parser for ``clevr-humans``: CLEVR's questions, people's, and those of our own wording."""
    return attrs.evolve(
        clevr_parser(),
        parser_settings={"kind": "aligning", "width": 96, "gist": True},
        supervision_settings={"worded": 60_000, "word_count": 2},
        steps=5000,
        batch_size=48,
        learning_rate=5e-3,
        validation_fraction=0.02,
        validate_every=5000,
    )


def clevr_cnn(task: str = "") -> TrainConfig:
    """A small tree TMN on a small CNN that trains with it."""
    return attrs.evolve(
        _every_step(),
        encoder="cnn",
        domain_settings={"images": True},
        settings={"width": 64, "heads": 4},
        batch_size=32,
        learning_rate=2e-3,
        validate_every=500,
        workers=0,
        threads=None,
    )


def clevr_concepts(task: str = "") -> TrainConfig:
    """A concept for each word, from crops of rendered objects and answers alone."""
    return TrainConfig(
        library="clevr-concepts",
        encoder="crops",
        domain_settings={"images": True, "questions_per_scene": 24},
        steps=2400,
        batch_size=192,
        optimizer="soap",
        learning_rate=5e-3,
        warmup=0.02,
        hold=0.3,
        beta2=0.98,
        weight_decay=0.02,
        validate_every=2400,
        workers=1,
        threads=1,
        precision="auto",
    )


def clevr_grid(task: str = "") -> TrainConfig:
    """A TMN on frozen ResNet grids, stored once for each scene. Answers alone, no curriculum."""
    answers = clevr_answers()
    return attrs.evolve(
        answers,
        encoder="timm-stored",
        encoder_settings={
            "image_width": 288,
            "image_height": 192,
            "window": [0.056, 0.167, 0.944, 0.833],  # 256 x 128 pixels; the rest is bare floor
            "patch": 2,
        },
        domain_settings={"scenes": 10_000, "questions_per_scene": 12},
        settings=answers.settings | {"slots": 0},
        curriculum=False,
        batch_size=256,
        steps=4000,
        warmup=0.04,
        validate_every=1000,
        validation_size=500,
    )


def clevr_paper(task: str = "") -> TrainConfig:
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
        precision="auto",
    )
