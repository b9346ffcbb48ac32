"""What the rows of a TMN table train on and are tested on.

That is generated data at a laptop's scale, or with ``--data``, the downloads at the paper's.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from neurosym.data.examples import Sources
from neurosym.domains.clevr import layout as clevr_layout
from neurosym.domains.gqa import layout as gqa_layout
from neurosym.experiments.presets.clevr import clevr_answers, clevr_detector, clevr_paper
from neurosym.experiments.presets.gqa import gqa_graphs, gqa_paper
from neurosym.experiments.tmn_models import row_config
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Cell, Evaluation, ModelSource, Selection
from neurosym.support.errors import NeurosymError

CLOSURE_TESTS = (
    *("and_mat_spa", "or_mat", "or_mat_spa", "embed_spa_mat", "embed_mat_spa"),
    *("compare_mat", "compare_mat_spa"),
)
SGL_TESTS = {
    "verify": "verify_attr",
    "query": "query_relate",
    "choose": "choose_attr",
    "logical": "exist_and",
}
_DETECTOR_STEPS = 1000
_DATA = "data", "features", "validation_features"


class Trial(NamedTuple):
    """The config that rows share, and their tests by column. ``data`` names what they train on."""

    config: TrainConfig
    tests: Mapping[str, Evaluation]
    detector: ModelSource | None = None
    data: str = "generated"

    def cells(self, name: str, selection: Selection) -> Iterator[Cell]:
        row, config = row_config(name, self.config, self.data)
        config = selection.apply(config)
        model = selection.find(name, config.task or "") if config.library == row else None
        if isinstance(model, TrainConfig):  # a preset keeps its recipe, but gets the table's data
            model = selection.apply(model.updated({key: getattr(config, key) for key in _DATA}))
        shared = partial(Cell, detector=self.detector, language=self.config.language)
        for column, test in self.tests.items():
            yield shared(row=row, column=column, model=model or config, test=test)


def closure_trial(selection: Selection) -> Trial:
    if (data := _download(selection, "CLEVR_v1.0")) is None:
        tasks = {"CLEVR": "clevr"} | {name: name for name in CLOSURE_TESTS}
        return Trial(clevr_answers(), _generated(tasks, selection))
    val = attrs.evolve(clevr_layout.locate_split(data, "val"), features=feature_store(selection, 1))
    tests = {"CLEVR": Evaluation(files=val)}
    for name in CLOSURE_TESTS:
        # Its test questions, too, ask about CLEVR's validation images.
        questions = _test_file(selection, "CLOSURE", f"{name}_test", f"{name}_val", name)
        tests[name] = Evaluation(files=attrs.evolve(val, questions=questions))
    return Trial(_on_files(clevr_paper(), data, selection), tests, data="CLEVR")


def cogent_trial(selection: Selection) -> Trial:
    if (data := _download(selection, "CLEVR_CoGenT_v1.0")) is None:
        tests = _generated({"CoGenT-A": "cogent-a", "CoGenT-B": "cogent-b"}, selection)
        config = attrs.evolve(clevr_answers(), task="cogent-a")
        return Trial(config, tests, own_detector(config, selection))
    tests = {}
    for place, condition in enumerate("AB", start=1):
        files = clevr_layout.locate_split(data, f"val{condition}")
        files = attrs.evolve(files, features=feature_store(selection, place))
        tests[f"CoGenT-{condition}"] = Evaluation(files=files)
    config = attrs.evolve(clevr_paper(), learning_rate=1e-5)
    return Trial(_on_files(config, data, selection), tests, data="CoGenT")


def gqa_trial(selection: Selection) -> Trial:
    if (data := _download(selection, "GQA")) is None:
        config = gqa_graphs().updated(
            {
                "library": "gqa-individual",
                "supervision": "answer",
                "settings": {"drift_penalty": ""},
            }
        )
        return Trial(config, {"GQA": Evaluation(size=selection.test_size)}, data="scene graphs")
    if not selection.features:
        raise NeurosymError(
            "the paper's GQA models read region features; give them with --features"
        )
    files = {"GQA": gqa_layout.locate_split(data, "testdev").questions} | sgl_files(selection)
    tests = {
        column: Evaluation(files=Sources(questions=path, features=feature_store(selection, 2)))
        for column, path in files.items()
    }
    return Trial(_on_files(gqa_paper(), data, selection), tests, data="GQA")


def sgl_files(selection: Selection) -> dict[str, Path]:
    return {
        column: _test_file(selection, "GQA-SGL", f"test_{name}_base", f"test_{name}_inputs")
        for column, name in SGL_TESTS.items()
    }


def own_detector(config: TrainConfig, selection: Selection) -> TrainConfig:
    """It sees only the kind of scene that ``config`` trains on. All rows and seeds share it."""
    steps = min(selection.steps or _DETECTOR_STEPS, _DETECTOR_STEPS)
    checks = min(steps, 100)
    return attrs.evolve(
        clevr_detector(), task=config.task, steps=steps, validation_size=checks, workers=0
    )


def _generated(tasks: Mapping[str, str], selection: Selection) -> dict[str, Evaluation]:
    return {
        column: Evaluation(size=selection.test_size, changes={"task": task})
        for column, task in tasks.items()
    }


def _download(selection: Selection, name: str) -> Path | None:
    """``--data`` is the download, or the folder that holds it."""
    if selection.data is None:
        if selection.tests or selection.features:
            raise NeurosymError("--tests and --features go with a download; give it with --data")
        return None
    return selection.data / name if (selection.data / name).is_dir() else selection.data


def _on_files(config: TrainConfig, data: Path, selection: Selection) -> TrainConfig:
    train, validation = feature_store(selection, 0), feature_store(selection, 1)
    return attrs.evolve(config, data=data, features=train, validation_features=validation)


def feature_store(selection: Selection, place: int) -> Path | None:
    return selection.features[: place + 1][-1] if selection.features else None


def _test_file(selection: Selection, dataset: str, *stems: str) -> Path:
    if selection.tests is None:
        raise NeurosymError(f"give the folder of {dataset}'s question files with --tests")
    for stem in stems:
        if found := min(selection.tests.glob(f"{stem}.json*"), default=None):
            return found
    names = " or ".join(f"{stem}.json" for stem in stems)
    raise NeurosymError(f"expected {dataset}'s files, but there is no {names}", at=selection.tests)
