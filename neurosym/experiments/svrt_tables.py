"""The SVRT experiments of Vaishnav and Serre (2022)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TypeAlias

import attrs

from neurosym.data.examples import Sources
from neurosym.domains.svrt.generator import SAME_DIFFERENT, SPATIAL
from neurosym.experiments.controller_outputs import draw_controller_outputs
from neurosym.experiments.mareo_models import svrt_model
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import PUBLISHED, Cell, Evaluation, Experiment, Selection
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError

_ALL_TASKS = [str(task) for task in sorted(SAME_DIFFERENT + SPATIAL)]
_REPRESENTATIVE = "1", "5", "7", "2"
_USUAL_SIZE = 1000
_ABLATIONS = "weight", "gate", "out", "relations", "tcn", "attention"
_PUBLISHED = "MAREO", "Attn-ResNet-50", "ResNet-50"
_Transfers: TypeAlias = Mapping[tuple[str, str], Sequence[float]]
_TRANSFERS: _Transfers = {  # Table 1, after training on 10,000 images
    ("1", "5"): (72.07, 53.03, 73.04),
    ("1", "15"): (92.53, 92.07, 78.87),
    ("1", "22"): (84.91, 80.10, 67.15),
    ("5", "1"): (92.64, 85.73, 92.28),
    ("5", "15"): (84.36, 62.69, 49.95),
    ("5", "22"): (76.47, 55.69, 50.19),
    ("7", "22"): (83.80, 79.11, 50.37),
    ("21", "15"): (90.53, 50.00, 49.76),
    ("23", "8"): (85.84, 58.90, 59.25),
}
_FURTHER_TRANSFERS: _Transfers = {  # sections S1.2, which says only "over 95", and S1.3
    ("2", "11"): (),
    ("11", "2"): (),
    ("19", "1"): (94.05,),
    ("21", "19"): (86.95,),
    ("21", "1"): (90.86,),
}
_NINE = "mean of the nine"
_COMPOSITIONS = {"15": "1,10", "18": "16,10", "21": "19,25"}
_ZOOMED = {"1": 71.01, "9": 70.46, "11": 90.89, "14": 71.84, "15": 73.02, "17": 72.98}  # Table S1
_NOISE = 0.05
_TAKEN = "tasks", "sizes"


def _models(selection: Selection, task: str, *usual: str) -> dict[str, TrainConfig]:
    """The selected models at the selected sizes, by name."""
    return {
        model + ("" if size == _USUAL_SIZE else f", {size:,} images"): selection.apply(
            svrt_model(selection, model, task, size).updated({"domain_settings": {"samples": size}})
        )
        for model in selection.chosen(usual or ["mareo"])
        for size in selection.sizes or [_USUAL_SIZE]
    }


def _by_task(selection: Selection) -> Iterator[Cell]:
    generated = Evaluation(size=selection.test_size)
    for task in selection.tasks or _ALL_TASKS:
        for name, config in _models(selection, task).items():
            yield Cell(row=task, column=name, model=config, test=generated)
            if selection.data and config.domain_settings.get("view") != "objects":
                given = _test(selection, task)
                yield Cell(row=task, column=f"{name}, on the files", model=config, test=given)


def _test(selection: Selection, task: str) -> Evaluation:
    """On the user's images, if there are any."""
    if selection.data is None:
        return Evaluation(size=selection.test_size)
    if not (images := selection.data / f"results_problem_{task}").is_dir():
        raise NeurosymError(f"it has no folder {images.name}", at=selection.data)
    return Evaluation(files=Sources(images=images), even_only=selection.even_only)


def _in_noise(selection: Selection) -> Iterator[Cell]:
    noises = {
        "clean": {},
        "Gaussian": {"gaussian": _NOISE},
        "salt and pepper": {"salt_and_pepper": _NOISE},
    }
    for task in selection.tasks or _ALL_TASKS:
        for name, config in _models(selection, task).items():
            for noise, changes in noises.items():
                test = attrs.evolve(_test(selection, task), changes=changes)
                yield Cell(row=task, column=f"{name}, {noise}", model=config, test=test)


def _ablations(
    variants: Sequence[str], tasks: Sequence[str], selection: Selection
) -> Iterator[Cell]:
    test = Evaluation(size=selection.test_size)
    for task in selection.tasks or tasks:
        for name, config in _models(selection, task, *variants).items():
            yield Cell(row=name, column=f"task {task}", model=config, test=test)


def _zero_shot(selection: Selection) -> Iterator[Cell]:
    for source, target in (*_TRANSFERS, *_FURTHER_TRANSFERS):
        if source in (selection.tasks or [source]):
            test = Evaluation(size=selection.test_size, changes={"task": target})
            for name, config in _models(selection, source).items():
                yield Cell(row=f"{source} → {target}", column=name, model=config, test=test)


def _composition(selection: Selection) -> Iterator[Cell]:
    few_shot = {"domain_settings": {"samples": 20}, "batch_size": 20}
    test = Evaluation(size=selection.test_size)
    for target, parts in _COMPOSITIONS.items():
        if target not in (selection.tasks or [target]):
            continue
        cell = partial(Cell, row=f"{parts.replace(',', ' + ')} → {target}", test=test)
        for name, source in _models(selection, parts).items():
            scratch = source.updated(few_shot | {"task": target, "steps": min(100, source.steps)})
            tuned = attrs.evolve(scratch, freeze=_all_but_the_last_layers(source))
            untuned = attrs.evolve(test, changes={"task": target})
            yield cell(column=f"{name}, before tuning", model=source, test=untuned)
            yield cell(column=f"{name}, tuned", model=tuned, pretraining=source)
            yield cell(column=f"{name}, 20 images alone", model=scratch)


def _all_but_the_last_layers(config: TrainConfig) -> tuple[str, ...]:
    """The paper tunes the last layer of ``relate``, and the decision."""
    frozen = {
        "mareo": ("encode", "normalize", "control", "attend", "relate.left", "relate.right"),
        "similarity-svrt": ("relate.likeness", "relate.embed", "relate.updates.0"),
    }
    if config.routine not in frozen:
        raise NeurosymError(f"composition knows the layers of {' and '.join(frozen)} only")
    return (*config.freeze, *(f"network.library.module_{name}" for name in frozen[config.routine]))


def _own_tasks(selection: Selection) -> Iterator[Cell]:
    if len(selection.chosen(["mareo"])) * len(selection.sizes or [0]) * len(selection.seeds) > 1:
        raise NeurosymError("the picture is of one model, at one size and with one seed")
    return _by_task(selection)


def _robustness(selection: Selection) -> Iterator[Cell]:
    conditions: Mapping[str, tuple[bool, Mapping[str, Setting]]] = {
        "clean": (False, {}),
        "192 x 192": (False, {"zoom": 1.5}),
        "shapes x 1.5": (False, {"scale": 1.5}),
        "Gaussian": (False, {"gaussian": _NOISE}),
        "Gaussian, trained on it": (True, {}),
        "salt and pepper, trained on Gaussian": (True, {"gaussian": 0, "salt_and_pepper": _NOISE}),
    }
    for task in selection.tasks or _ZOOMED:
        for name, clean in _models(selection, task).items():
            noisy = clean.updated({"domain_settings": {"gaussian": _NOISE}})
            for column, (trained_on_noise, changes) in conditions.items():
                if "zoom" in changes and clean.domain_settings.get("view") == "objects":
                    continue  # an object's encoder takes one size only
                yield Cell(
                    row=f"{name}, task {task}",
                    column=column,
                    model=noisy if trained_on_noise else clean,
                    test=Evaluation(size=selection.test_size, changes=changes),
                )


SVRT = Experiment(
    title="SVRT",
    corner="task",
    cells=_by_task,
    takes=(*_TAKEN, "data", "even_only"),
    means={"same-different": [*map(str, SAME_DIFFERENT)], "spatial": [*map(str, SPATIAL)]},
    published={
        ("same-different", "GAMR, published"): 82.1,
        ("spatial", "GAMR, published"): 98.7,
        ("same-different", "GAP-Abstractor, published"): 93.1,
        ("spatial", "GAP-Abstractor, published"): 98.5,
    },
)

SVRT_NOISE = attrs.evolve(
    SVRT, title="SVRT: trained on clean images, tested in noise", cells=_in_noise, published={}
)

MAREO_ABLATIONS = Experiment(
    title="MAREO's ablations",
    corner="routine",
    cells=partial(
        _ablations,
        ["mareo", *(f"mareo-no-{part}" for part in _ABLATIONS), "mareo-sa", "mareo-spatial"],
        _REPRESENTATIVE,
    ),
    takes=_TAKEN,
)

SIMILARITY_ABLATIONS = Experiment(
    title="similarity-svrt, without what it is given",
    corner="routine",
    cells=partial(
        _ablations,
        ["similarity-svrt", "similarity-no-polar", "similarity-no-components"],
        ["1", "7", "20", "21", "4", "10"],
    ),
    takes=_TAKEN,
)

ABSTRACT_VARIABLE = Experiment(
    title="SVRT: the controller's output on each task",
    corner="task",
    cells=_own_tasks,
    takes=_TAKEN,
    figure=draw_controller_outputs,
)

ZERO_SHOT = Experiment(
    title="SVRT: trained on one task, tested on another",
    corner="tasks",
    cells=_zero_shot,
    takes=_TAKEN,
    means={_NINE: [f"{a} → {b}" for a, b in _TRANSFERS]},
    published={
        (row, model + PUBLISHED): percent
        for row, percents in {
            **{f"{a} → {b}": each for (a, b), each in {**_TRANSFERS, **_FURTHER_TRANSFERS}.items()},
            _NINE: map(fmean, zip(*_TRANSFERS.values(), strict=True)),
        }.items()
        for model, percent in zip(_PUBLISHED, percents, strict=False)
    },
)

COMPOSITION = Experiment(
    title="SVRT: two learned rules, composed from ten images a class",
    corner="tasks",
    cells=_composition,
    takes=_TAKEN,
)

ROBUSTNESS = Experiment(
    title="SVRT under noise and a change of scale",
    corner="model",
    cells=_robustness,
    takes=_TAKEN,
    published={
        (f"mareo, task {task}", "192 x 192, published"): each for task, each in _ZOOMED.items()
    },
)
