"""Models for GQA."""

from pathlib import Path

import attrs

from neurosym.experiments.presets.clevr import clevr_paper
from neurosym.model.config import TrainConfig


def gqa_graphs(task: str = "") -> TrainConfig:
    """A small tree TMN on scene graphs, with fresh generated questions and every-step losses."""
    return TrainConfig(
        language="gqa",
        library="gqa-semantic",
        settings={"width": 64, "heads": 4, "drift_penalty": 0.2},
        supervision="steps",
        steps=3000,
        batch_size=96,
        learning_rate=4e-3,
        beta2=0.98,
        weight_decay=0.05,
        validate_every=1000,
        workers=1,
        threads=1,
        precision="auto",
    )


def gqa_photos(task: str = "") -> TrainConfig:
    """The shipped model's network: the probabilistic library on photographs, from answers alone."""
    return TrainConfig(
        language="gqa",
        library="gqa-probabilistic",
        encoder="photos",
        domain_settings={"common_answers": True},
        parser_settings={"from": "gqa"},
        supervision_settings={"damp_repeats": 0.7, "implied": 0.25},
        steps=800,
        batch_size=64,
        learning_rate=4e-3,
        beta2=0.98,
        weight_decay=5.0,  # 209 photographs are soon learned by heart
        validate_every=800,
        precision="auto",
    )


def gqa_photos_tmn(task: str = "") -> TrainConfig:
    """TMN-Tree on photographs, with step supervision on the scene graphs that ``gqa`` sees."""
    return TrainConfig(
        language="gqa",
        library="photos-tmn",
        settings={
            "width": 96,
            "heads": 2,
            "init_scale": 0.5,
            "mimetic_init": 1,
            "token_dropout": 0.1,
        },
        encoder="photos",
        domain_settings={"common_answers": True, "limit_answers": True},
        parser_settings={"from": "gqa"},
        supervision="observed-scenes",
        supervision_settings={
            "pretraining": 600,
            "generated": 2,
            "mosaics": 400,
            "step_weight": 0.3,
            "damp_repeats": 0.7,
            "implied": 0.4,
        },
        steps=2100,
        batch_size=96,
        optimizer="soap",
        learning_rate=3e-3,
        hold=0.4,
        beta2=0.98,
        weight_decay=0.3,
        validate_every=700,
        precision="auto",
    )


def gqa_parser(task: str = "") -> TrainConfig:
    """A new question parser for a GQA model, by default the shipped one."""
    return TrainConfig(
        language="gqa",
        init_from=Path("gqa"),
        supervision="programs",
        supervision_settings={"worded": 60_000},
        parser_settings={"kind": "copying", "singular_types": ["Name"]},
        steps=3000,
        batch_size=72,
        learning_rate=4e-3,
        beta2=0.98,
        weight_decay=0.05,
        validation_fraction=0.05,
        validate_every=750,
        precision="auto",
    )


def gqa_paper(task: str = "") -> TrainConfig:
    """TMN-Tree as Yamada et al. trained it, on a feature store of 36 regions an image."""
    clevr = clevr_paper()
    return attrs.evolve(
        clevr,
        language="gqa",
        library="gqa-individual",
        encoder="features",
        settings=clevr.settings | {"layers": 2, "shared_words": True},
        domain_settings={"train_on_val": True},
        validation_fraction=0.01,
        steps=167_979,  # 20 passes over the 1,075,062 questions of train and val
        learning_rate=4e-5,
    )
