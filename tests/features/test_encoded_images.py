"""A folder of images, through an encoder."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

import neurosym as ns
from neurosym.data.boxes import showing_tokens
from neurosym.data.features.store import FeatureStore
from neurosym.data.images import load_image
from neurosym.data.joins import ImageKey

SIZE = "--settings", "image_width=48", "image_height=32"
EXACT = "--device", "cpu", "--precision", "float32"  # "auto" is bfloat16 on some CPUs
CNN = "--encoder", "cnn", *SIZE
RESNET = "resnet18.a1_in1k"
PLUGIN = """
from neurosym.nn.encoders import Encoder

class BrightPixels(Encoder):
    image_size = 48, 32

    def forward(self, inputs):
        pixels = inputs["image"].flatten(1, 2)
        return {"features": pixels, "mask": pixels[..., 0] > 250}

def register(registries):
    registries.encoders.add("bright", BrightPixels)
"""


@pytest.fixture
def images(tmp_path):
    rng = np.random.default_rng(0)
    for split, count in (("train", 5), ("val", 1)):
        (tmp_path / split).mkdir()
        for index in range(count):
            pixels = rng.integers(0, 256, (32, 48, 3), np.uint8)
            Image.fromarray(pixels).save(tmp_path / split / f"{split}_{index:03}.png")
    return tmp_path / "train"


def assert_encoded_by(encoder, store, images):
    pixels = torch.tensor(load_image(images / "train_003.png", encoder.image_size))
    with torch.no_grad():
        expected = encoder.eval()({"image": pixels[None]})["features"][0]
    read = store.read(store.find(ImageKey(None, 3)))["features"]
    np.testing.assert_allclose(read, expected, atol=1e-4)


def test_a_plugins_encoder_may_give_masked_tokens(build, images, tmp_path):
    (tmp_path / "bright.py").write_text(PLUGIN)
    store = build(images, "--encoder", "bright", "--plugin", tmp_path / "bright.py")
    pixels = np.asarray(Image.open(images / "train_004.png"))
    read = store.read(store.find(ImageKey("train_004.jpg", None)))
    np.testing.assert_array_equal(read["features"], pixels[pixels[..., 0] > 250])


def test_weights_and_image_size_decide_compatibility(build, images, tmp_path):
    provenance = build(images, *CNN).provenance
    assert build(tmp_path / "val", *CNN, "--fp16", "--batch-size", 2).provenance == provenance
    assert build(images, *CNN, "--seed", 1).provenance != provenance
    assert build(images, *CNN, "image_width=47").provenance != provenance


def test_a_mended_image_costs_none_of_the_work_before_it(cli, build, images, tmp_path):
    flags = *CNN, "--batch-size", 2
    expected = (build(images, *flags).path / "features.bin").read_bytes()
    whole = (broken := images / "train_003.png").read_bytes()
    broken.write_bytes(whole[:100])
    command = "features", images, "--out", tmp_path / "store", *flags
    assert f"{broken} is not a readable image" in cli(*command, expect=2).err
    assert "another source" in cli("features", tmp_path / "val", *command[2:], expect=2).err
    broken.write_bytes(whole)
    assert "going on after 2 images" in cli(*command).err
    assert (FeatureStore(tmp_path / "store").path / "features.bin").read_bytes() == expected


def test_a_trained_models_encoder_is_a_backbone(cli, build, images, tiny_flags, tmp_path):
    question = {"image_filename": "train_000.png", "program": "count(scene())", "answer": 1}
    (tmp_path / "q.json").write_text(json.dumps([question]))
    flags = "--supervision", "answer", "--library", "shared", "--validation-fraction", 0
    inputs = "--questions", tmp_path / "q.json", "--images", images
    cli("train", "clevr-cnn", *inputs, "--out", tmp_path / "run", *flags, *tiny_flags)
    store = build(images, "--backbone", tmp_path / "run", "--device", "cpu")
    assert_encoded_by(ns.load(tmp_path / "run", device="cpu").encoder, store, images)


def test_unusable_backbones_and_names_are_refused(refusal, images, tmp_path):
    assert "does not read images" in refusal(images, "--encoder", "none")
    weights = tmp_path / "weights.pth"
    assert f"{weights}: there is no such file" in refusal(images, "--backbone", weights)
    torch.save(torch.nn.Linear(1, 1), weights)
    assert "more than plain tensors" in refusal(images, "--backbone", weights)
    torch.save(torch.nn.Linear(1, 1).state_dict(), weights)
    assert "name its architecture" in refusal(images, "--backbone", weights)
    Image.new("L", (4, 4)).save(images / "TRAIN_001.jpg")
    assert "duplicate id" in refusal(images, *CNN)


@pytest.mark.vision
def test_timm_weights_by_name_and_by_path_are_the_same(build, refusal, images, tmp_path):
    import timm

    named = build(images, "--backbone", RESNET, *SIZE, *EXACT)
    encoder = ns.Registries().encoders["timm"](backbone=RESNET, image_width=48, image_height=32)
    encoder.fetch_weights()
    assert_encoded_by(encoder, named, images)
    assert f"backbone={RESNET} " in named.provenance
    assert "mean=0.485,0.456,0.406" in named.provenance

    weights = timm.create_model(RESNET, pretrained=True).state_dict()
    (folder := tmp_path / "local").mkdir()
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    config = {"architecture": "resnet18", "pretrained_cfg": {"tag": "a1_in1k"}}
    (folder / "config.json").write_text(json.dumps(config))
    assert build(images, "--backbone", folder, *SIZE).provenance == named.provenance

    bare = "--backbone", tmp_path / "weights.pth", *SIZE, f"backbone={RESNET}"
    torch.save(weights, tmp_path / "weights.pth")
    assert build(images, *bare).provenance == named.provenance
    del weights["layer4.0.conv1.weight"]
    torch.save(weights, tmp_path / "weights.pth")
    assert "they lack layer4.0.conv1.weight" in refusal(images, *bare)


@pytest.mark.vision
def test_a_stored_grid_sees_only_its_window_and_says_where_that_is():
    sizes = {"weights": "random", "image_width": 128, "image_height": 64, "patch": 2}
    grid = ns.Registries().encoders["timm-stored"]
    encoder, image = grid(**sizes, window=(0.5, 0, 1, 0.5)), torch.rand(1, 64, 128, 3) * 255
    seen = encoder({"image": image})
    assert seen["features"].shape == (1, 1, 2, 4 * 256)
    assert seen["window"].tolist() == [[0.5, 0, 1, 0.5]]
    image[:, 32:] = image[:, :, :64] = 0
    torch.testing.assert_close(encoder({"image": image}), seen)
    torch.testing.assert_close(encoder({"features": seen["features"]}), seen)
    with pytest.raises(ns.NeurosymError, match="4 x 8 has no whole patches of 3"):
        grid(**sizes | {"patch": 3})({"image": image})


def test_an_objects_cell_is_counted_from_the_windows_corner():
    box, grid = torch.tensor([[[0.55, 0.25, 0.65, 0.35]]]), torch.zeros(1, 2, 4, 8)
    window = torch.tensor([[0.5, 0.0, 1.0, 0.5]])
    assert showing_tokens(box, {"features": grid}).flatten().nonzero().item() == 2
    within = showing_tokens(box, {"features": grid, "window": window})
    assert within.flatten().nonzero().item() == 4
