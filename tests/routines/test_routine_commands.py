"""Routines through the same commands as TMNs."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

import neurosym as ns

TINY = ["--steps", "2", "--batch-size", "4", "--validation-size", "8"]
FEW = ["--domain-settings", "samples=8"]


@pytest.fixture(scope="module")
def svrt_run(tmp_path_factory):
    """Task 4, inside or outside, which is learned almost at once."""
    folder = tmp_path_factory.mktemp("svrt")
    changes = {"steps": 150, "batch_size": 16, "domain_settings": {"samples": 200}}
    ns.train(ns.load_config("mareo-svrt", task="4").updated(changes), folder)
    return folder


def predictions(cli, run, images, expect=0):
    out = images.parent / "predictions.json"
    cli("predict", run, "--images", images, "--out", out, expect=expect)
    return {each["questionId"]: each["prediction"] for each in json.loads(out.read_text())}


def accuracy(cli, run, images):
    return json.loads(cli("evaluate", run, "--images", images, "--json").out)["accuracy"]


def test_mareo_learns_and_carries_over_to_the_original_generator(cli, svrt_run, shared):
    assert accuracy(cli, svrt_run, shared / "svrt/results_problem_4") > 0.9


def test_a_folder_for_each_class_and_other_image_forms_just_work(cli, svrt_run, tmp_path):
    cli("generate", "svrt", "--task", 4, "--count", 20, "--out", tmp_path / "flat")
    expected = predictions(cli, svrt_run, tmp_path / "flat")
    assert list(expected)[:2] == ["sample_0_0000.png", "sample_0_0002.png"]
    assert accuracy(cli, svrt_run, tmp_path / "flat") > 0.9

    forms = [
        lambda image: image.convert("RGBA"),
        lambda image: image.resize((256, 256), Image.Resampling.NEAREST),
        ImageOps.invert,
        lambda image: Image.merge("LA", [Image.new("L", image.size, 255), ImageOps.invert(image)]),
    ]
    renamed = {}
    for index, path in enumerate(sorted((tmp_path / "flat").iterdir())):
        name = f"{path.name.split('_')[1]}/{index}.PNG"
        (tmp_path / "classes" / name).parent.mkdir(parents=True, exist_ok=True)
        forms[index % len(forms)](Image.open(path)).save(tmp_path / "classes" / name)
        renamed[name] = expected[path.name]
    assert predictions(cli, svrt_run, tmp_path / "classes") == renamed
    assert accuracy(cli, svrt_run, tmp_path / "classes") > 0.9


def test_prediction_ignores_a_label_in_a_name_and_survives_a_broken_image(cli, svrt_run, tmp_path):
    images = tmp_path / "images"
    cli("generate", "svrt", "--task", 4, "--count", 1, "--out", images)
    shutil.copy(images / "sample_0_0000.png", images / "sample_1_0001.png")
    (images / "sample_1_0002.png").write_text("not an image")
    assert list(predictions(cli, svrt_run, images, expect=1).values()) == ["0", "0", None]


def test_mareo_trains_on_a_users_folder(cli, tmp_path):
    cli("generate", "svrt", "--count", 20, "--out", tmp_path / "images")
    result = cli(
        "train", "mareo-svrt", "--images", tmp_path / "images", "--out", tmp_path / "r", *TINY
    )
    assert "training on 18 examples, validating on 2" in result.err


@pytest.mark.parametrize("task", ["sd", "rmts", "dist3", "id"])
def test_art_from_files_is_art_as_generated(cli, tmp_path, task):
    cli("train", "mareo-art", "--task", task, "--out", tmp_path / "run", *TINY)
    cli("generate", "art", "--task", task, "--count", 4, "--out", tmp_path / "images")
    model = ns.load(tmp_path / "run")
    assert len(model.network.vocabulary.answers) == (4 if task in ("dist3", "id") else 2)
    generated = model.domain.generate(model.language, "test", 0, 4)
    for example in model.read(images=tmp_path / "images"):
        original = generated[int(example.image.stem.split("_")[2])]
        assert example.answer == original.answer
        read, made = (model.domain.inputs(each, None)["stimuli"] for each in (example, original))
        np.testing.assert_allclose(read, made, atol=1 / 255)


def test_an_edited_routine_trains_and_its_checkpoint_holds_it(cli, tmp_path):
    routine = tmp_path / "mine.routine"
    text = ns.Registries().routines["mareo"].read_text()
    routine.write_bytes(
        text.replace("relate(memory)", "average(memory)").replace("\n", "\r\n").encode()
    )
    assert cli("check", routine).out == "1 valid, 0 invalid\n"
    flags = ("--routine", routine, "--parameters", "steps=2", *TINY, *FEW)
    cli("train", "mareo-svrt", "--out", tmp_path / "run", *flags)
    routine.unlink()
    operations = [step.operation for step in ns.load(tmp_path / "run").routine.steps]
    assert (operations.count("attend"), operations.count("relate")) == (2, 0)


@pytest.mark.parametrize(
    "preset",
    [
        "mareo-svrt-paper",
        "mareo-art-paper",
        "similarity-art",
        pytest.param("resnet50-svrt --settings image_size=64", marks=pytest.mark.vision),
        pytest.param("attn-resnet50-svrt --settings image_size=64", marks=pytest.mark.vision),
    ],
)
def test_the_other_presets_train(cli, tmp_path, preset):
    cli("train", *preset.split(), "--out", tmp_path, *TINY, *(FEW if "svrt" in preset else []))
    assert ns.load(tmp_path).network.vocabulary.answers == ("0", "1")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("mareo-svrt --task 24", "its tasks are 1 to 23 and 25"),
        ("mareo-art --task dist", "did you mean dist3?"),
        ("mareo-art --domain-settings holdout=99", "cannot hold out 99 of 100 glyphs"),
        ("mareo-art --domain-settings glyphs=nowhere", "nowhere"),
        ("mareo-art --parameters step=2", "did you mean steps?"),
        ("mareo-art --routine esbn", "needs the input 'objects'"),
        ("mareo-art --routine mareo --task id", "candidates"),
        ("mareo-art --domain-settings task=id", "with --task"),
        ("mareo-art --task id --parameters candidates=2", "the data decides"),
        ("mareo-art --task id --routine similarity", "no parameter steps"),
        ("mareo-art --settings norm_window=3", "raised by the module normalize"),
        ("mareo-art --structure stack", "the model cannot run"),
        ("mareo-art --supervision steps", "no symbolic semantics"),
    ],
)
def test_a_bad_choice_is_explained(cli, tmp_path, flags, cause):
    assert cause in cli("train", *flags.split(), "--out", tmp_path / "run", *TINY, expect=2).err


def test_a_presets_parameter_can_be_removed():
    config = ns.load_config("mareo-art", task="id")
    assert config.updated({"routine": "mine.routine"}).parameters == {"steps": 6}
    assert config.updated({"parameters": {"steps": ""}}).parameters == {}


def test_resume_notices_an_edited_routine(cli, tmp_path):
    routine = tmp_path / "mine.routine"
    command = ("train", "mareo-svrt", "--routine", routine, "--out", tmp_path / "run", "--resume")
    routine.write_text("decide(average(encode[0]()))")
    for _ in range(2):
        cli(*command, *TINY, *FEW)
    routine.write_text("decide(recall(encode[0]()))")
    assert "have changed since" in cli(*command, *TINY, *FEW, expect=2).err


def test_images_that_cannot_be_what_the_model_expects_are_pointed_out(cli, svrt_run, tmp_path):
    cli("generate", "svrt", "--count", 2, "--out", tmp_path / "images/inside")
    for index, path in enumerate(list(tmp_path.rglob("*.png"))):
        path.rename(path.with_stem(str(index)))
    Image.new("L", (128, 128), 255).save(tmp_path / "images/blank.png")
    error = cli("evaluate", svrt_run, "--images", tmp_path / "images", expect=1).err
    assert "cannot give the answers of 2 examples, such as ['inside']" in error
    assert "blank.png is blank" in error

    cli("train", "mareo-art", "--out", tmp_path / "art", *TINY)
    error = cli("evaluate", tmp_path / "art", "--images", tmp_path / "images", expect=1).err
    assert "has the proportions of 32 x 64" in error
