"""The ART experiment of Vaishnav and Serre (2022)."""

from collections.abc import Iterator

from neurosym.domains.art.problems import TASKS
from neurosym.experiments.mareo_models import art_model
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Cell, Evaluation, Experiment, Selection

_MODELS = "mareo", "similarity", "esbn", "transformer", "relation-network"
_GAMR = 83.5, 72.2, 68.6, 66.2


def _cells(selection: Selection) -> Iterator[Cell]:
    for model in selection.chosen(_MODELS):
        for holdout in selection.holdouts or (0, 50, 85, 95):
            for task in map(str.casefold, selection.tasks or TASKS):
                yield Cell(
                    row=f"{model}, m = {holdout}",
                    column=task,
                    model=_config(selection, model, task, holdout),
                    test=Evaluation(size=selection.test_size),
                )


def _noise_cells(selection: Selection) -> Iterator[Cell]:
    for model in selection.chosen(("mareo", "esbn")):
        for holdout in selection.holdouts or (0, 50, 85, 95):
            clean = _config(selection, model, "sd", holdout)
            noisy = clean.updated({"domain_settings": {"gaussian": 0.05}})
            for column, config in {"clean": clean, "Gaussian, trained on it": noisy}.items():
                test = Evaluation(size=selection.test_size)
                yield Cell(row=f"{model}, m = {holdout}", column=column, model=config, test=test)


def _config(selection: Selection, model: str, task: str, holdout: int) -> TrainConfig:
    glyphs = {} if selection.data is None else {"glyphs": str(selection.data)}
    config = art_model(selection, model, task, holdout)
    return selection.apply(config.updated({"domain_settings": {"holdout": holdout, **glyphs}}))


ART_NOISE = Experiment(
    title="ART's same-different task under noise",
    corner="model",
    cells=_noise_cells,
    takes=("holdouts", "data"),
)

ART = Experiment(
    title="ART, by the number m of glyphs held out",
    corner="model",
    cells=_cells,
    takes=("tasks", "holdouts", "data"),
    published={
        ("GAMR, m = 95, published", task): each for task, each in zip(TASKS, _GAMR, strict=True)
    },
)
