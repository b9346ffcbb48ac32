"""Both image paths, on real CLEVR images and on a miniature of the download."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import neurosym as ns

RESNET = "--encoder-settings backbone=resnet18.a1_in1k image_width=96 image_height=64"
ENCODERS = [
    pytest.param("--encoder cnn --encoder-settings image_width=48 image_height=32", id="cnn"),
    pytest.param(f"--encoder timm {RESNET}", id="timm", marks=pytest.mark.vision),
]


@pytest.fixture(scope="module")
def download(tmp_path_factory, dataset):
    """CLEVR_v1.0 in small. As in the real one, indices restart in each split."""
    root = tmp_path_factory.mktemp("download") / "CLEVR_v1.0"
    rng = np.random.default_rng(0)
    for split, first in (("train", 0), ("val", 3)):
        (root / "images" / split).mkdir(parents=True)
        names = [f"CLEVR_{split}_{index:06d}.png" for index in range(3)]
        for name in names:
            pixels = rng.integers(0, 256, (32, 48, 4), np.uint8)
            Image.fromarray(pixels).save(root / "images" / split / name)
        for kind in ("questions", "scenes"):
            records = [
                {**each, "image_index": index, "image_filename": names[index]}
                for each in dataset.records(kind)
                if 0 <= (index := each["image_index"] - first) < 3
            ]
            (root / kind).mkdir(exist_ok=True)
            (root / kind / f"CLEVR_{split}_{kind}.json").write_text(json.dumps({kind: records}))
    return root


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_paper_preset_made_small_runs_on_the_download(
    cli, download, tiny_flags, tmp_path, encoder
):
    cli(
        "train", "clevr-paper", "--data", download, "--out", tmp_path, *tiny_flags, *encoder.split()
    )
    (manifest,) = tmp_path.rglob("checkpoint.json")
    assert json.loads(manifest.read_text())["config"]["supervision"] == "answer"
    assert "CLEVR_val_questions.json" in cli("evaluate", tmp_path, "--data", download).out


def test_validation_images_beside_a_download_need_their_questions(cli, download, tmp_path):
    flags = "--data", download, "--validation-images", download / "images/val", "--encoder", "cnn"
    error = cli("train", "clevr-paper", *flags, "--out", tmp_path, expect=2).err
    assert "need their --validation-questions" in error


def test_the_paper_preset_has_the_papers_sizes(clevr):
    with torch.device("meta"):
        network = ns.compose(clevr, features=2048, **ns.load_config("clevr-paper").settings)
    (layer,) = network.module("count").layers
    assert sum(weight.numel() for weight in layer.parameters()) == 7_087_872  # one of BERT-base's


@pytest.mark.slow
@pytest.mark.parametrize("supervision", ["answer", "steps"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_real_images_are_fitted_and_predicted_in_a_new_process(
    cli, shared, tmp_path, encoder, supervision
):
    records = json.loads((shared / "clevr/image_questions.json").read_text())["questions"]
    # The same program on different images: only the pixels can tell the answers apart.
    scenes = json.loads((shared / "clevr/image_scenes.json").read_text())["scenes"][:6]
    counts = [
        {**each, "program": "count(scene())", "answer": len(each["objects"])} for each in scenes
    ]
    subset = [*records[4:40:10], *counts]
    assert len({each["answer"] for each in counts}) > 2
    (tmp_path / "q.json").write_text(json.dumps(subset))
    inputs = ("--questions", tmp_path / "q.json", "--images", shared / "clevr/images")
    flags = f"{encoder} --supervision {supervision} --library shared --settings width=32"
    flags += " --steps 80 --batch-size 10 --learning-rate 0.005 --validation-fraction 0 --threads 1"
    scenes_file = shared / "clevr/image_scenes.json"
    cli(
        "train",
        "clevr-cnn",
        *inputs,
        "--scenes",
        scenes_file,
        "--out",
        tmp_path / "run",
        *flags.split(),
    )

    command = ["-m", "neurosym", "predict", tmp_path / "run", *inputs, "--out", tmp_path / "p.json"]
    subprocess.run([sys.executable, *command], check=True)
    predicted = [each["prediction"] for each in json.loads((tmp_path / "p.json").read_text())]
    spelt = {"True": "yes", "False": "no"}
    assert predicted == [spelt.get(str(each["answer"]), str(each["answer"])) for each in subset]


@pytest.mark.vision
def test_the_backbone_is_pretrained_and_stays_frozen(cli, download, tiny_flags, tmp_path):
    import timm

    cli("train", "clevr-paper", "--data", download, "--out", tmp_path, *tiny_flags, *RESNET.split())
    published = timm.create_model("resnet18.a1_in1k", pretrained=True).state_dict()
    ours = ns.load(tmp_path, device="cpu").encoder.backbone.state_dict()
    torch.testing.assert_close(ours, {name: published[name] for name in ours})


@pytest.mark.vision
def test_the_papers_grid_is_150_tokens_of_2048():
    encoder = ns.Registries().encoders["timm"]().to("meta")
    images = torch.zeros(1, *encoder.image_size[::-1], 3, dtype=torch.uint8, device="meta")
    assert encoder({"image": images})["features"].shape == (1, 10, 15, 2048)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(ns.NeurosymError, match=r"pip install '\.\[vision\]'"):
        ns.Registries().encoders["timm"]()


def test_a_bad_image_fails_only_its_questions(cli, download, tiny_flags, tmp_path):
    cli("train", "clevr-cnn", "--data", download, "--out", tmp_path / "run", *tiny_flags)
    images = tmp_path / "images"
    images.mkdir()
    Image.new("L", (70, 50)).save(images / "grey.JPG")
    Image.new("1", (8000, 7000)).save(images / "huge.png")
    (images / "cut.png").write_bytes(next(download.rglob("*.png")).read_bytes()[:200])
    names = ["grey.png", "huge.png", "cut.png", "gone.png"]
    questions = [{"image_filename": name, "program": "count(scene())"} for name in names]
    (tmp_path / "q.json").write_text(json.dumps(questions))
    flags = ("--questions", tmp_path / "q.json", "--images", images, "--out", tmp_path / "p.json")
    cli("predict", tmp_path / "run", *flags, expect=1)
    grey, huge, cut, gone = json.loads((tmp_path / "p.json").read_text())
    assert grey["prediction"] is not None
    assert "huge.png is over the limit of 50 megapixels" in huge["error"]
    assert "cut.png is not a readable image" in cut["error"]
    assert gone["error"] == f"{tmp_path / 'q.json'}, question 3: {images} has no image for gone.png"
