"""The SVRT experiments of Vaishnav and Serre (2022)."""

from collections.abc import Iterator, Mapping

import attrs

from neurosym.data.examples import Sources
from neurosym.domains.svrt.generator import SAME_DIFFERENT, SPATIAL
from neurosym.experiments.presets.svrt import mareo_svrt, svrt_model
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Cell, Evaluation, Experiment, Selection
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError

_ALL_TASKS = [str(task) for task in sorted(SAME_DIFFERENT + SPATIAL)]
_REPRESENTATIVE = "1", "5", "7", "2"
_USUAL_SIZE = 1000
_ABLATIONS = "weight", "gate", "out", "relations", "tcn", "attention"
_TRANSFERS = {  # Table 1, after training on 10,000 images
    ("1", "5"): 72.07,
    ("1", "15"): 92.53,
    ("1", "22"): 84.91,
    ("5", "1"): 92.64,
    ("5", "15"): 84.36,
    ("5", "22"): 76.47,
    ("7", "22"): 83.80,
    ("21", "15"): 90.53,
    ("23", "8"): 85.84,
}
_COMPOSITIONS = {"15": "1,10", "18": "16,10", "21": "19,25"}
_ZOOMED = {"1": 71.01, "9": 70.46, "11": 90.89, "14": 71.84, "15": 73.02, "17": 72.98}  # Table S1
_NOISE = 0.05
_TAKEN = "tasks", "sizes"


def _models(selection: Selection, task: str, *usual: str) -> dict[str, TrainConfig]:
    """The selected models at the selected sizes, by name."""
    return {
        model + ("" if size == _USUAL_SIZE else f", {size:,} images"): selection.apply(
            (selection.preset(model, task) or svrt_model(model, task)).updated(
                {"domain_settings": {"samples": size}}
            )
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
                images = selection.data / f"results_problem_{task}"
                if not images.is_dir():
                    raise NeurosymError(f"it has no folder {images.name}", at=selection.data)
                given = Evaluation(files=Sources(images=images), even_only=selection.even_only)
                yield Cell(row=task, column=f"{name}, on the files", model=config, test=given)


def _ablations(selection: Selection) -> Iterator[Cell]:
    variants = "mareo", *(f"mareo-no-{part}" for part in _ABLATIONS), "mareo-sa", "mareo-spatial"
    test = Evaluation(size=selection.test_size)
    for task in selection.tasks or _REPRESENTATIVE:
        for name, config in _models(selection, task, *variants).items():
            yield Cell(row=name, column=f"task {task}", model=config, test=test)


def _zero_shot(selection: Selection) -> Iterator[Cell]:
    for source, target in _TRANSFERS:
        if source in (selection.tasks or [source]):
            test = Evaluation(size=selection.test_size, changes={"task": target})
            for name, config in _models(selection, source).items():
                yield Cell(row=f"{source} → {target}", column=name, model=config, test=test)


def _composition(selection: Selection) -> Iterator[Cell]:
    if selection.chosen(()):
        raise NeurosymError("composition fine-tunes MAREO's own layers, so it takes no others")
    library = "network.library.module_"
    frozen = "encode", "normalize", "control", "attend", "relate.left", "relate.right"
    few_shot = {"domain_settings": {"samples": 20}, "batch_size": 20, "steps": 100}
    test = Evaluation(size=selection.test_size)
    for target, parts in _COMPOSITIONS.items():
        if target not in (selection.tasks or [target]):
            continue
        row = f"{parts.replace(',', ' + ')} → {target}"
        scratch = selection.apply(mareo_svrt(target))
        scratch = scratch.updated(few_shot | {"steps": min(100, scratch.steps)})
        tuned = attrs.evolve(scratch, freeze=tuple(library + name for name in frozen))
        for name, source in _models(selection, parts).items():
            untuned = attrs.evolve(test, changes={"task": target})
            yield Cell(row=row, column=f"{name}, before tuning", model=source, test=untuned)
            yield Cell(row=row, column=f"{name}, tuned", model=tuned, pretraining=source, test=test)
        yield Cell(row=row, column="20 images alone", model=scratch, test=test)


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
    },
)

MAREO_ABLATIONS = Experiment(
    title="MAREO's ablations", corner="routine", cells=_ablations, takes=_TAKEN
)

ZERO_SHOT = Experiment(
    title="SVRT: trained on one task, tested on another",
    corner="tasks",
    cells=_zero_shot,
    takes=_TAKEN,
    published={(f"{a} → {b}", "MAREO, published"): each for (a, b), each in _TRANSFERS.items()},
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
