import json

import numpy as np
import pytest

import neurosym as ns


@pytest.fixture
def store(cli, dataset, tmp_path):
    """Makes a store from one array, whose rows are in this order."""
    names = [scene["image_filename"] for scene in dataset.records("scenes")]

    def make(name, order, shape=(5, 7), *flags):
        features = np.random.default_rng(0).normal(size=(len(names), *shape)).astype("f4")
        np.save(tmp_path / f"{name}.npy", features[order])
        (tmp_path / f"{name}.txt").write_text("\n".join(names[row] for row in order))
        ids = "--ids", tmp_path / f"{name}.txt"
        cli("features", tmp_path / f"{name}.npy", *ids, "--out", tmp_path / name, *flags)
        return tmp_path / name

    return make


def test_a_model_trains_on_a_store_joins_by_id_and_refuses_other_features(
    cli, dataset, store, tiny_flags, tmp_path
):
    run, out, questions = (
        tmp_path / "run",
        tmp_path / "out.json",
        ("--questions", dataset.questions),
    )
    first = store("first", [0, 1, 2, 3, 4, 5])
    cli(
        "train",
        "clevr-paper",
        *questions,
        "--features",
        first,
        *tiny_flags,
        "--workers",
        1,
        "--out",
        run,
    )

    def logits(features):
        model = ns.load(run)
        batch = model.batch(list(model.read(dataset.questions, features=features)))
        return model(batch.inputs, batch.programs)

    assert logits(first).equal(logits(store("shuffled", [4, 2, 0, 5, 1, 3])))
    assert ns.FeatureStore(first)[dataset.records("scenes")[0]["image_filename"]][
        "features"
    ].shape == (5, 7)

    cli(
        "predict",
        run,
        *questions,
        "--features",
        store("part", [1, 2, 3, 4, 5]),
        "--out",
        out,
        expect=1,
    )
    errors = {
        each["error"].rpartition(" ")[2] for each in json.loads(out.read_text()) if "error" in each
    }
    assert errors == {dataset.records("scenes")[0]["image_filename"]}

    other = store("other", [0, 1], (5, 7), "--backbone", "another")
    assert (
        "not those that the model was"
        in cli("evaluate", run, *questions, "--features", other, expect=2).err
    )
    assert "--features" in cli("evaluate", run, *dataset.flags, expect=2).err


def test_steps_are_supervised_on_a_stored_grid(cli, dataset, store, tiny_flags, tmp_path):
    grid = store("grid", list(range(6)), (2, 3, 7), "--channels", "last")
    cli(
        "train",
        "clevr-objects",
        *dataset.flags,
        "--features",
        grid,
        *tiny_flags,
        "--out",
        tmp_path / "a",
    )
    regions = store("regions", list(range(6)))
    result = cli(
        "train",
        "clevr-objects",
        *dataset.flags,
        "--features",
        regions,
        *tiny_flags,
        "--out",
        tmp_path / "b",
        expect=2,
    )
    assert "need an encoder that gives a grid" in result.err
