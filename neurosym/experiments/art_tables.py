"""The ART experiment of Vaishnav and Serre (2022)."""

from collections.abc import Iterator

from neurosym.domains.art.problems import TASKS
from neurosym.experiments.presets.art import art_model
from neurosym.model.experiment import Cell, Evaluation, Experiment, Selection

_MODELS = "mareo", "similarity", "esbn", "transformer", "relation-network"
_GAMR = 83.5, 72.2, 68.6, 66.2


def _cells(selection: Selection) -> Iterator[Cell]:
    glyphs = {} if selection.data is None else {"glyphs": str(selection.data)}
    for model in selection.chosen(_MODELS):
        for holdout in selection.holdouts or (0, 50, 85, 95):
            for task in map(str.casefold, selection.tasks or TASKS):
                data = {"domain_settings": {"holdout": holdout, **glyphs}}
                config = selection.preset(model, task) or art_model(model, task)
                yield Cell(
                    row=f"{model}, m = {holdout}",
                    column=task,
                    model=selection.apply(config.updated(data)),
                    test=Evaluation(size=selection.test_size),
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
