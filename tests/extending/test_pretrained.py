"""Frozen pretrained weights, which a checkpoint only names."""

import json

import pytest
import safetensors.torch
import torch
from torch import nn

import neurosym as ns

PUBLISHED = {}  # what each name's weights are filled with
BUILT_IN = ns.Registries()


def published(name):
    layer = nn.Linear(17, 17)
    nn.init.constant_(layer.weight, PUBLISHED[name])
    nn.init.zeros_(layer.bias)
    return ns.mark_pretrained(nn.Sequential(layer, nn.LayerNorm(17), nn.Dropout()), name)


class Fetching(ns.Encoder):
    def __init__(self, *, source: str = "acme/eye"):
        super().__init__()
        self.source, self.own = source, nn.Linear(17, 17)
        self.Eye = nn.Sequential(nn.Linear(17, 17), nn.LayerNorm(17), nn.Dropout())

    def fetch_weights(self):
        self.Eye = published(self.source)

    def forward(self, inputs):
        assert not (self.training and self.Eye.training)
        return {**inputs, "features": self.own(inputs["features"]) + self.Eye(inputs["features"])}


class Embedding(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.text = published("acme/text")
        self.inner = BUILT_IN.kinds["transformer"](spec, width=16)

    def forward(self, call, *inputs):
        return self.inner(call, *inputs) + self.text(torch.ones(17))[:16]


class StopAtOnce(ns.Callback):
    def on_log(self, run, metrics):
        run.stop()


def register(registries):
    registries.encoders.add("fetching", Fetching)
    registries.kinds.add("embedding", Embedding)


@pytest.fixture(autouse=True)
def _publish():
    PUBLISHED.update({"acme/eye": 0.25, "acme/other-eye": 0.5, "acme/text": 0.75})


@pytest.fixture
def train(small_config, registries, tmp_path):
    (library := tmp_path / "mine.toml").write_text('extends = "shared"\nkind = "embedding"')
    config = small_config.updated({"library": library, "encoder": "fetching"})

    def run(name, changes=(), **options):
        changed = config.updated(dict(changes))
        return ns.train(changed, tmp_path / name, device="cpu", registries=registries, **options)

    return run


@pytest.fixture
def load(registries, tmp_path):
    return lambda name: ns.load(tmp_path / name, device="cpu", registries=registries)


def stored(folder):
    """The names of the pretrained weights that the last checkpoint refers to, and its tensors'."""
    manifest = max(folder.rglob("checkpoint.json"))
    parts = json.loads(manifest.read_text())["pretrained"].values()
    references = [each for part in parts for each in part.values()]
    assert all(each.keys() == {"name", "sha256"} for each in references)
    files = manifest.parent.glob("*.safetensors")
    tensors = [name for file in files for name in safetensors.torch.load_file(file)]
    return sorted(each["name"] for each in references), " ".join(tensors)


def assert_same(one, other):
    torch.testing.assert_close(one.state_dict(), other.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_holds_only_the_name_and_the_digest(train, load, tmp_path):
    model = train("run")
    model.save(tmp_path / "saved")
    for folder in ("run", "saved"):
        names, tensors = stored(tmp_path / folder)
        assert names == ["acme/eye", "acme/text"]
        assert "own.weight" in tensors
        assert "Eye." not in tensors
        assert ".text." not in tensors
    assert (model.encoder.Eye[0].weight == 0.25).all()
    assert_same(load("saved"), model)
    assert "| acme/eye |" in (tmp_path / "saved" / "README.md").read_text()


@pytest.mark.parametrize("name", ["acme/eye", "acme/text"])
def test_weights_that_were_published_anew_are_refused_by_name(train, load, name):
    train("run", callbacks=[StopAtOnce()])
    PUBLISHED[name] = 0.1
    message = rf"pretrained {name} \(sha256 \w{{64}}\), which has other weights now"
    with pytest.raises(ns.NeurosymError, match=message):
        load("run")
    with pytest.raises(ns.NeurosymError, match=message):
        train("run", resume=True)


def test_a_copy_needs_no_published_weights(train, load, tmp_path):
    model = train("run")
    model.save(tmp_path / "copy", copy_pretrained=True)
    assert stored(tmp_path / "copy")[0] == []
    del PUBLISHED["acme/eye"]
    PUBLISHED["acme/text"] = 0.1
    load("copy").save(tmp_path / "again")
    assert_same(load("again"), model)


def test_weights_that_were_tuned_are_stored_whole(train, load, tmp_path):
    model = train("run")
    model.encoder.Eye[0].bias += 1
    model.save(tmp_path / "tuned")
    assert stored(tmp_path / "tuned")[0] == ["acme/text"]
    assert_same(load("tuned"), model)


def test_a_resumed_run_equals_an_unbroken_one(train, load, tmp_path):
    train("run", callbacks=[StopAtOnce()])
    train("run", resume=True)
    train("unbroken")
    assert_same(*(load(f"{run}/checkpoints/step-0000002") for run in ("run", "unbroken")))
    assert stored(tmp_path / "run")[0] == ["acme/eye", "acme/text"]


def test_a_run_that_starts_from_another_names_them_too(train, tmp_path):
    first = train("first")
    assert_same(train("second", {"init_from": tmp_path / "first", "learning_rate": 0}), first)
    assert stored(tmp_path / "second")[0] == ["acme/eye", "acme/text"]


def test_other_pretrained_weights_are_not_overwritten_by_inherited_ones(train, tmp_path):
    first = train("first")
    changes = {"encoder_settings": {"source": "acme/other-eye"}, "learning_rate": 0}
    second = train("second", {"init_from": tmp_path / "first", **changes})
    assert (second.encoder.Eye[0].weight == 0.5).all()
    assert_same(second.encoder.own, first.encoder.own)
    assert stored(tmp_path / "second")[0] == ["acme/other-eye", "acme/text"]


@pytest.mark.vision
def test_a_timm_backbone_is_only_named(small_config, dataset, tmp_path):
    settings = {"backbone": "resnet18.a1_in1k", "image_width": 96, "image_height": 64}
    changes = {"encoder": "timm", "encoder_settings": settings}
    config = small_config.updated({**changes, "images": dataset.scenes.with_name("images")})
    ns.train(config, tmp_path / "run", device="cpu", callbacks=[StopAtOnce()])
    model = ns.train(config, tmp_path / "run", device="cpu", resume=True)
    names, tensors = stored(tmp_path / "run")
    assert names == ["timm/resnet18.a1_in1k"]
    assert "backbone" not in tensors

    model.save(tmp_path / "copy", copy_pretrained=True)
    assert "backbone.conv1.weight" in stored(tmp_path / "copy")[1]
    assert_same(ns.load(tmp_path / "copy", device="cpu"), model)
