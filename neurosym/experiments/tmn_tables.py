"""The experiments of Yamada et al. (2022)."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import attrs

from neurosym.experiments.photo_table import is_photo_split, photo_cells
from neurosym.experiments.tmn_trials import (
    CLOSURE_TESTS,
    SGL_TESTS,
    Trial,
    closure_trial,
    cogent_trial,
    gqa_trial,
    own_detector,
)
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import PUBLISHED, Cell, Experiment, Place, Selection
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, suggestion
from neurosym.support.reading import read_toml

_MAIN = "transformer", "transformer-pr", "tmn-stack", "tmn-tree"
_QUESTION_TYPES = "exist", "count", "compare_number", "compare_attribute", "query_attribute"
_ENCODERS = "trained-grid", "pretrained-grid", "trained-objects", "pretrained-objects"
_FOUR_TYPES = [f"structural/{each}" for each in SGL_TESTS]
_VIEWS = "+views"
_FILES = "data", "tests", "features"
_CAVEAT = (
    "Ours are on generated data, and not comparable with Yamada et al.'s on the real datasets."
)


def _by_model(
    trial_of: Callable[[Selection], Trial], usual: Sequence[str], selection: Selection
) -> Iterator[Cell]:
    trial = trial_of(selection)
    for name in selection.chosen(usual):
        yield from trial.cells(name, selection)


def _stacked_trial(selection: Selection) -> Trial:
    trial = closure_trial(selection)
    return trial._replace(config=attrs.evolve(trial.config, structure="stack"))


def _cogent_cells(selection: Selection, usual: Sequence[str]) -> Iterator[Cell]:
    """``ROW+views`` has a detector that reads colour and form from different views."""
    trial = cogent_trial(selection)
    for name in selection.chosen(usual):
        if not name.endswith(_VIEWS):
            yield from trial.cells(name, selection)
        elif isinstance(trial.detector, TrainConfig):
            detector = trial.detector.updated({"encoder_settings": {"color": 1}})
            for cell in trial._replace(detector=detector).cells(
                name.removesuffix(_VIEWS), selection
            ):
                yield attrs.evolve(cell, row=f"{cell.row}, views apart")
        else:
            raise NeurosymError("at the paper's scale the rows have no detector", at=name)


def _overall(selection: Selection) -> Iterator[Cell]:
    yield from _cogent_cells(selection, (*_MAIN, "vector-nmn"))
    yield from _by_model(closure_trial, (*_MAIN, "vector-nmn"), selection)


def _cogent(selection: Selection) -> Iterator[Cell]:
    for cell in _cogent_cells(selection, (*_MAIN, "vector-nmn")):
        yield cell
        for kind in _QUESTION_TYPES if cell.column == "CoGenT-B" else ():
            yield attrs.evolve(cell, column=f"B: {kind.replace('_', ' ')}", question_type=kind)


def _gqa(selection: Selection) -> Iterator[Cell]:
    if selection.data and is_photo_split(selection.data):
        cells = photo_cells(selection.data, selection)
    else:
        cells = _by_model(gqa_trial, _MAIN, selection)
    for cell in cells:
        yield cell
        for kind in _FOUR_TYPES if cell.column == "GQA" else ():
            yield attrs.evolve(cell, column=kind, question_type=kind)


def _features(selection: Selection) -> Iterator[Cell]:
    trials = {"cogent": cogent_trial, "closure": closure_trial}
    possible: Sequence[str] = _ENCODERS
    if selection.data:
        possible = ("pretrained-grid", *["pretrained-objects"] * bool(selection.features))
    tasks = _among(selection.tasks, list(trials), "task")
    if selection.features and len(tasks) > 1:
        raise NeurosymError("stores hold one dataset's images; name it with --tasks")
    for task in tasks:
        trial = trials[task](selection)
        for name in selection.chosen(_MAIN):
            for encoder in _among(selection.encoders, possible, "encoder"):
                for cell in _seeing(trial, encoder, selection).cells(name, selection):
                    if isinstance(cell.model, Path):
                        raise NeurosymError(
                            "this table gives each row an encoder, and a trained model has its own",
                            at=name,
                        )
                    yield attrs.evolve(cell, row=f"{cell.row}, {encoder.replace('-', ' ')}")


def _seeing(trial: Trial, encoder: str, selection: Selection) -> Trial:
    """At the paper's scale the objects are the user's stored regions, and the grid is timm's."""
    config = trial.config
    if selection.data:
        unstored = attrs.evolve(config, features=None, validation_features=None)
        return trial._replace(config=unstored) if encoder == "pretrained-grid" else trial
    if encoder == "trained-objects":
        return trial._replace(detector=own_detector(config, selection))
    if encoder == "pretrained-objects":
        return trial._replace(detector=Path("clevr"))
    grid: dict[str, object] = {"encoder": "cnn"}
    if encoder == "pretrained-grid":
        small = {"backbone": "resnet18.a1_in1k", "image_width": 240, "image_height": 160}
        grid = {"encoder": "timm", "encoder_settings": small}
    return Trial(config.updated(grid | {"domain_settings": {"images": True}}), trial.tests)


def _among(given: Sequence[str], possible: Sequence[str], noun: str) -> Sequence[str]:
    for name in given:
        if name not in possible:
            raise NeurosymError(f"this table has no {noun} {name!r}{suggestion(name, possible)}")
    return given or possible


@attrs.frozen
class _Figures:
    columns: list[str]
    rows: dict[str, list[float]]


def _published(table: str) -> dict[Place, float]:
    figures = convert(read_toml(Path(__file__).with_name("tmn_figures.toml"))[table], _Figures)
    return {
        (row + PUBLISHED, column): percent
        for row, percents in figures.rows.items()
        for column, percent in zip(figures.columns, percents, strict=False)
    }


def _on_closure(name: str, title: str, *usual: str, stacked: bool = False) -> Experiment:
    return Experiment(
        title=title,
        corner="model",
        cells=partial(_by_model, _stacked_trial if stacked else closure_trial, usual),
        takes=_FILES,
        means={"CLOSURE": CLOSURE_TESTS},
        hidden=() if name == "closure" else CLOSURE_TESTS,
        published=_published(name),
        caveat=_CAVEAT,
    )


CLOSURE = _on_closure(
    "closure",
    "CLOSURE: new compositions of known operations",
    *(*_MAIN, "vector-nmn", "tmn-stack-steps", "tmn-tree-steps"),
)

LIBRARIES = _on_closure(
    "libraries",
    "TMN-Stack with each library of modules",
    *("tmn-stack", "clevr-semantic", "clevr-random", "order"),
    stacked=True,
)

TMN_ABLATIONS = _on_closure(
    "tmn-ablations",
    "From a Transformer to TMN-Stack",
    *("transformer-pr", "transformer-vl", "transformer-vl-st", "tmn-stack"),
    stacked=True,
)

DEPTH = _on_closure(
    "depth",
    "Transformers of 12, 6 and 3 layers",
    *(f"{name}{depth}" for name in _MAIN[:2] for depth in ("", "-6", "-3")),
)

COGENT = Experiment(
    title="CoGenT: new combinations of known colours and shapes",
    corner="model",
    cells=_cogent,
    takes=("data", "features"),
    published=_published("cogent"),
    caveat=_CAVEAT,
)

OVERALL = Experiment(
    title="Systematic generalisation: CoGenT and CLOSURE",
    corner="model",
    cells=_overall,
    takes=("data", "tests"),
    means={"CLOSURE": CLOSURE_TESTS, "overall": ("CoGenT-B", "CLOSURE")},
    hidden=CLOSURE_TESTS,
    published=_published("overall"),
    caveat=_CAVEAT,
)

FEATURES = Experiment(
    title="Visual features",
    corner="model",
    cells=_features,
    takes=(*_FILES, "tasks", "encoders"),
    means={"CLOSURE": CLOSURE_TESTS},
    hidden=CLOSURE_TESTS,
    published=_published("features"),
    caveat=_CAVEAT,
)

GQA = Experiment(
    title="GQA and GQA-SGL",
    corner="model",
    cells=_gqa,
    takes=_FILES,
    means={"GQA-SGL": list(SGL_TESTS), "GQA, four types": _FOUR_TYPES},
    hidden=_FOUR_TYPES,
    published=_published("gqa"),
    caveat=_CAVEAT,
)
