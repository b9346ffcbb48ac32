"""Named training configs. Each is a function of the task, for the few that vary with it."""

from collections.abc import Callable, Mapping
from functools import partial

from neurosym.experiments.presets import art, clevr, gqa, svrt
from neurosym.pipeline.config import TrainConfig

PRESETS: Mapping[str, Callable[[str], TrainConfig]] = {
    "clevr-objects": lambda _: clevr.clevr_objects(),
    "clevr-answers": lambda _: clevr.clevr_answers(),
    "clevr-demo": lambda _: clevr.clevr_demo(),
    "clevr-detector": lambda _: clevr.clevr_detector(),
    "clevr-pixels": lambda _: clevr.clevr_pixels(),
    "clevr-parser": lambda _: clevr.clevr_parser(),
    "clevr-cnn": lambda _: clevr.clevr_cnn(),
    "clevr-paper": lambda _: clevr.clevr_paper(),
    "gqa-graphs": lambda _: gqa.gqa_graphs(),
    "gqa-paper": lambda _: gqa.gqa_paper(),
    "mareo-svrt": svrt.mareo_svrt,
    "mareo-svrt-paper": svrt.mareo_svrt_paper,
    "resnet50-svrt": partial(svrt.resnet, "resnet50"),
    "attn-resnet50-svrt": partial(svrt.resnet, "attn-resnet50"),
    "mareo-art": art.mareo_art,
    "mareo-art-paper": art.mareo_art_paper,
    "similarity-art": art.similarity_art,
}
