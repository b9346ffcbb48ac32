"""The GQA table on a folder of photographs, with a split of its own into training and test."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import attrs

from neurosym.data.examples import Sources
from neurosym.experiments.presets.gqa import gqa_photos_tmn
from neurosym.experiments.tmn_models import ROWS, Row
from neurosym.experiments.tmn_trials import feature_store, sgl_files
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import Cell, Evaluation, ModelSource, Selection

_TRAIN, _TEST, _IMAGES = "train_questions.json", "test_questions.json", "images"
_CAVEAT = (
    "Our split is not the paper's. Ours learn from a few thousand questions, and their column GQA "
    "is a test on other photographs. Yamada et al. train on 943,000, and test on all of test-dev."
)
_PLAIN = {"library": "photos-transformer"}
_BLIND = {"settings": {"blind": True}, "supervision": "answer", "steps": 400}
_TRAINED = {
    "blind": Row("blind Transformer w/ PR", {**ROWS["transformer-pr"].changes, **_PLAIN, **_BLIND}),
    **{
        name: Row(ROWS[name].title, {**ROWS[name].changes, **_PLAIN})
        for name in ("transformer", "transformer-pr")
    },
    "tmn-stack": ROWS["tmn-stack"],
    "tmn-tree": ROWS["tmn-tree"],
    "mmn": Row(ROWS["mmn"].title, {"library": "photos-mmn"}),
}
_SHIPPED = {
    "blip-vqa": partial(Cell, row="BLIP-VQA, from the text", executor="blip-vqa"),
    "gqa": partial(Cell, row="gqa"),
    "gqa-text": partial(Cell, row="gqa, from the text", from_text=True),
}


def is_photo_split(folder: Path) -> bool:
    return (folder / _TRAIN).exists() and (folder / _TEST).exists()


def photo_cells(folder: Path, selection: Selection) -> Iterator[Cell]:
    """GQA-SGL is among the tests if its folder is given."""
    questions = {"GQA": folder / _TEST} | (sgl_files(selection) if selection.tests else {})
    for name in selection.chosen([*_TRAINED, *_SHIPPED]):
        if name.casefold() in _SHIPPED:
            cell = partial(_SHIPPED[name.casefold()], model=Path("gqa"))
        else:
            row, model = _row(name, folder, selection)
            cell = partial(Cell, row=row, model=model)
        store = None if "executor" in cell.keywords else feature_store(selection, 2)
        for column, path in questions.items():
            test = Evaluation(
                files=Sources(questions=path, images=folder / _IMAGES, features=store)
            )
            yield cell(
                column=column, test=test, language="gqa", errors_are_wrong=True, caveat=_CAVEAT
            )


def _row(name: str, folder: Path, selection: Selection) -> tuple[str, ModelSource]:
    """One of the table's own, ``ROW=LIBRARY``, a trained model, a preset, or a library."""
    own, _, library = name.partition("=")
    if row := _TRAINED.get(own.casefold()):
        changes: Mapping[str, object] = {**row.changes, **({"library": library} if library else {})}
        return name if library else row.title, _on(
            folder, gqa_photos_tmn().updated(changes), selection
        )
    found = selection.find(name, "") or gqa_photos_tmn().updated({"library": name})
    return name, _on(folder, found, selection) if isinstance(found, TrainConfig) else found


def _on(folder: Path, config: TrainConfig, selection: Selection) -> TrainConfig:
    """It learns from all of the training file, and its last checkpoint is tested."""
    config = selection.apply(config)
    return attrs.evolve(
        config,
        questions=folder / _TRAIN,
        images=folder / _IMAGES,
        features=feature_store(selection, 0),
        accumulate=1,
        validation_fraction=0,
        validation_size=min(config.validation_size, 200),
        validate_every=config.steps,
    )
