"""``--precision auto``, on a CPU that is said to have bfloat16 or to lack it."""

import json

import numpy as np
import pytest
import torch

import neurosym as ns
from neurosym.model import precision


class Watch(ns.Callback):
    def __init__(self, stop_at=None):
        self.seen, self.stop_at = set(), stop_at

    def on_start(self, state):
        state.model.network.stem.project.register_forward_hook(
            lambda layer, _, output: self.seen.add(output.dtype) if layer.training else None
        )

    def on_log(self, state, metrics):
        if state.step == self.stop_at:
            state.stop()


@pytest.fixture
def wide(tiny_config):
    sizes = {"library": "shared", "settings": {"width": 256}, "batch_size": 1, "validation_size": 1}
    return tiny_config.updated(sizes | {"steps": 2, "log_every": 1})


@pytest.mark.parametrize(
    ("bfloat16", "width", "expected"),
    [(True, 256, torch.bfloat16), (True, 16, torch.float32), (False, 256, torch.float32)],
)
def test_auto_is_bfloat16_only_where_it_gains(hardware, wide, tmp_path, bfloat16, width, expected):
    hardware(bfloat16)
    config = wide.updated({"settings": {"width": width}})
    ns.train(config, tmp_path, device="cpu", callbacks=[watch := Watch()])
    assert watch.seen == {expected}


@pytest.mark.parametrize("at_first", [True, False])
def test_a_run_resumes_in_its_own_precision(hardware, wide, tmp_path, at_first):
    hardware(at_first)
    ns.train(wide, tmp_path, device="cpu", callbacks=[first := Watch(stop_at=1)])
    hardware(not at_first)
    with pytest.raises(ns.NeurosymError, match="started with precision"):
        ns.train(wide.updated({"precision": "float16"}), tmp_path, device="cpu", resume=True)
    ns.train(wide, tmp_path, device="cpu", callbacks=[second := Watch()], resume=True)
    assert first.seen == second.seen == {torch.bfloat16 if at_first else torch.float32}


@pytest.mark.parametrize(("bfloat16", "warnings"), [(True, 0), (False, 1)])
def test_emulated_bfloat16_is_warned_of_once(
    hardware, cli, tiny_run, dataset, tmp_path, bfloat16, warnings
):
    hardware(bfloat16)
    precision._warn_once.cache_clear()  # an earlier test may have had this process's warning
    flags = "--precision", "bfloat16", "--batch-size", 2, "--device", "cpu"
    said = cli("predict", tiny_run, *dataset.flags, "--out", tmp_path / "out.json", *flags).err
    assert said.count("only emulates bfloat16") == warnings


def test_a_misspelt_precision_is_refused(tiny_run, dataset):
    model = ns.load(tiny_run)
    model.precision = "bf16"
    with pytest.raises(ns.NeurosymError, match="no precision 'bf16'"):
        model.evaluate(model.read(dataset.questions, scenes=dataset.scenes))


def test_presets_and_config_files_have_auto(tmp_path):
    (tmp_path / "own.toml").write_text("steps = 1")
    sources = [*ns.Registries().presets, tmp_path / "own.toml"]
    assert {ns.load_config(each).precision for each in sources} == {"auto"}


def test_the_help_of_train_gives_that_default(cli):
    about = cli("train", "--help").out.partition("--precision")[2]
    assert about.partition("(default:")[2].partition(")")[0].strip(" │\n") == "auto"


def test_predict_takes_a_precision(cli, tiny_run, dataset, tmp_path):
    def confidences(*flags):
        cli("predict", tiny_run, *dataset.flags, "--out", tmp_path / "out.json", *flags)
        return [each["confidence"] for each in json.loads((tmp_path / "out.json").read_text())]

    full, half = confidences(), confidences("--precision", "bfloat16")
    assert half != full == confidences("--precision", "auto")
    assert np.median(np.abs(np.subtract(half, full))) < 0.02


def test_features_of_any_precision_are_stored_alike(cli, hardware, dataset, tmp_path):
    hardware(True)
    encoder = "--encoder", "cnn", "--settings", "image_width=8", "image_height=8"
    stores = []
    for flags in (), ("--precision", "float32"):
        out, images = tmp_path / str(len(stores)), dataset.scenes.with_name("images")
        cli(
            "features",
            images,
            *encoder,
            "channels=[32,256]",
            "--out",
            out,
            "--device",
            "cpu",
            *flags,
        )
        stores.append(ns.FeatureStore(out))
    half, full = (each.read(0)["features"] for each in stores)
    assert stores[0].provenance == stores[1].provenance
    assert 0 < np.abs(half - full).max() < 0.02 * np.abs(full).max()
