"""An object, or a set of objects, as a program's answer."""

import json

import pytest

import neurosym as ns


@pytest.fixture(scope="module")
def asked(dataset):
    """Records of three scenes, with answers as `solve` writes them: sets, objects and classes."""
    records = []
    for scene in dataset.records("scenes")[:3]:
        objects = scene["objects"]
        kinds = [(each["color"], each["shape"]) for each in objects]
        large = [index for index, each in enumerate(objects) if each["size"] == "large"]
        lone = max(index for index, kind in enumerate(kinds) if kinds.count(kind) == 1)
        answers = {
            "filter_size[large](scene())": " ".join(map(str, large)),
            "count(filter_size[large](scene()))": str(len(large)),
            "unique(filter_color[{}](filter_shape[{}](scene())))".format(*kinds[lone]): str(lone),
            "filter_size[small](filter_size[large](scene()))": "",
        }
        image = {name: scene[name] for name in ("image_index", "image_filename")}
        records += [{**image, "program": text, "answer": each} for text, each in answers.items()]
    return records


@pytest.fixture(scope="module")
def files(dataset, asked, tmp_path_factory):
    return dataset.changed(tmp_path_factory.mktemp("referring"), questions=asked)


@pytest.fixture(scope="module")
def images(dataset):
    return dataset.scenes.with_name("images")


@pytest.fixture(scope="module")
def shipped():
    return ns.load("clevr", device="cpu")


@pytest.fixture
def rows(cli, tmp_path):
    def write(*arguments):
        result = cli(*arguments, "--out", tmp_path / "predictions.json")
        return json.loads((tmp_path / "predictions.json").read_text()), result.err

    return write


def column(records, name):
    return [each.get(name) for each in records]


def test_solve_writes_indices_in_rising_order(rows, files, asked):
    solved, _ = rows("solve", *files.flags)
    assert column(solved, "prediction") == column(asked, "answer")


@pytest.mark.parametrize("supervision", ["answer", "steps"])
def test_a_network_learns_objects_sets_and_classes_together(
    cli, rows, small_config, dataset, asked, tmp_path, supervision
):
    files = dataset.changed(tmp_path, questions=asked[:4])
    changes = {"questions": files.questions, "supervision": supervision, "learning_rate": 0.02}
    config = small_config.updated({**changes, "steps": 30, "validate_every": 30})
    ns.train(config, tmp_path / "run", device="cpu")
    predicted, _ = rows("predict", tmp_path / "run", *files.flags)
    assert column(predicted, "prediction") == column(asked[:4], "answer")
    assert (
        json.loads(cli("evaluate", tmp_path / "run", *files.flags, "--json").out)["accuracy"] == 1
    )


def test_a_set_may_be_written_in_any_order_or_as_a_list(shipped, dataset, tmp_path):
    everything = list(range(len(dataset.records("scenes")[0]["objects"])))
    right = [everything, everything[::-1], str(everything), " ".join(map(str, everything[::-1]))]
    right.append([float(each) for each in everything])
    answers = [*right, everything[1:], [], ""]
    records = [{"image_index": 0, "program": "scene()", "answer": each} for each in answers]
    examples = shipped.read(dataset.changed(tmp_path, questions=records)[0], scenes=dataset.scenes)
    assert shipped.evaluate(examples, executor="symbolic").overall == ns.Tally(5, 8)


@pytest.mark.parametrize("executor", ["neural", "symbolic"])
def test_objects_in_images_get_their_scenes_numbers(shipped, files, images, asked, executor):
    examples = shipped.read(files.questions, scenes=files.scenes, images=images, executor=executor)
    predictions = list(shipped.predict(examples, executor=executor))
    assert [each.answer for each in predictions] == column(asked, "answer")
    assert not any(each.warnings for each in predictions)


def test_evaluate_scores_objects_in_images(cli, files, images):
    scores = json.loads(cli("evaluate", "clevr", *files.flags, "--images", images, "--json").out)
    assert scores["accuracy"] == 1


def test_without_scenes_objects_are_numbered_as_seen_with_a_warning(rows, files, images, asked):
    predicted, err = rows("predict", "clevr", "--questions", files.questions, "--images", images)
    for row, record in zip(predicted, asked, strict=True):
        if record["program"].startswith("count"):
            assert (row["prediction"], row.get("warnings")) == (record["answer"], None)
        else:
            assert len(row["prediction"].split()) == len(record["answer"].split())
            assert "give --scenes" in row["warnings"][0]
    assert "warning: in 9 answers, objects are numbered as the model saw them" in err


def test_an_object_that_the_scene_lacks_counts_as_wrong(shipped, dataset, images, tmp_path):
    scene = dataset.records("scenes")[0]
    kept = {"image_filename": scene["image_filename"], "objects": scene["objects"][:2]}
    record = {"image_filename": scene["image_filename"], "program": "scene()", "answer": "0 1"}
    files = dataset.changed(tmp_path, questions=[record], scenes=[kept])
    (prediction,) = shipped.predict(shipped.read(files[0], scenes=files.scenes, images=images))
    assert prediction.answer == " ".join(map(str, range(len(scene["objects"]))))


def test_training_on_images_matches_answers_to_detected_objects(
    small_config, files, images, logged, tmp_path
):
    """The shipped model is right already, though it sees the objects in another order."""
    changes = {"questions": files.questions, "scenes": files.scenes, "images": images}
    changes |= {"supervision": "answer", "steps": 1, "batch_size": 12, "validation_size": 1}
    config = ns.load_config("clevr-pixels").updated({**changes, "validation_fraction": 0})
    ns.train(config.updated({"workers": 0}), tmp_path / "run", device="cpu")
    assert logged(tmp_path / "run", "accuracy") == {1: 1}


def test_training_on_images_needs_the_scenes(cli, files, images, tiny_flags, tmp_path):
    flags = "--questions", files.questions, "--images", images, "--supervision", "answer"
    result = cli("train", "clevr-cnn", *flags, *tiny_flags, "--out", tmp_path / "run", expect=2)
    assert (
        "question 0: its answer is among a scene's objects; give that with --scenes" in result.err
    )


BAD = [
    ("scene()", "red", "expected objects' indices, counted from 0, found 'red'"),
    ("scene()", [0, -1], "expected objects' indices, counted from 0, found '0 -1'"),
    ("scene()", "1.5", "expected objects' indices, counted from 0, found '1.5'"),
    ("unique(scene())", True, "expected objects' indices, counted from 0, found 'yes'"),
    ("unique(scene())", "0 1", "expected the index of one object, found '0 1'"),
    ("unique(scene())", "", "'' is not an answer of Object"),
    ("unique(scene())", [], "'' is not an answer of Object"),
    ("scene()", "0 40", "its answer has object 40, of only"),
]


@pytest.fixture
def bad_files(dataset, asked, tmp_path):
    records = [{"image_index": 0, "program": text, "answer": answer} for text, answer, _ in BAD]
    return dataset.changed(tmp_path, questions=[*records, *asked])


def test_train_names_each_bad_answer(cli, bad_files, tiny_flags, tmp_path):
    flags = *bad_files.flags, *tiny_flags, "--supervision", "answer", "--out", tmp_path / "run"
    err = cli("train", "clevr-objects", *flags, expect=2).err
    assert "8 of 20 records cannot be used" in err
    for index, (_, _, cause) in enumerate(BAD):
        assert f"question {index}: {cause}" in err
    assert not (tmp_path / "run").exists()


def test_evaluate_warns_of_answers_that_stand_for_no_objects(cli, bad_files):
    result = cli("evaluate", "clevr", *bad_files.flags, "--json")
    assert json.loads(result.out)["accuracy"] == 12 / 20
    assert "warning: the answers of 5 examples cannot be read, and count as wrong" in result.err
    assert f"question 0: {BAD[0][2]}" in result.err


def test_a_library_that_cannot_point_refuses_such_answers_before_it_trains(cli, files, tmp_path):
    flags = "--library", "vector-nmn", "--steps", 2, "--batch-size", 8, "--workers", 0
    command = "train", "clevr-objects", *files.flags, *flags, "--out", tmp_path / "run"
    err = cli(*command, expect=2).err
    assert "question 2: the network has no read-out for a result of Object; its" in err
    assert not (tmp_path / "run").exists()
    assert "skipping 9 of 12 records" in cli(*command, "--skip-invalid").err
