"""CLEVR on the probabilistic kinds, and views that keep colour apart from form."""

import json

import attrs
import pytest
import torch

import neurosym as ns

ON_TOKENS = {"encoder": "none", "domain_settings": {"images": False}, "workers": 0}


@pytest.fixture(scope="module")
def concepts(tmp_path_factory):
    quick = {"steps": 120, "batch_size": 96, "learning_rate": 5e-2, "validation_size": 2}
    config = ns.load_config("clevr-concepts").updated(ON_TOKENS | quick)
    return ns.train(config, tmp_path_factory.mktemp("concepts"), device="cpu")


@pytest.mark.parametrize("task", ["clevr", "closure"])
def test_concepts_learned_from_answers_compose(concepts, task):
    examples = (
        ns.Registries().domains["clevr"](task=task).generate(concepts.language, "test", 0, 200)
    )
    assert concepts.evaluate(examples).accuracy > 0.95


def test_every_step_can_be_read_and_a_set_may_be_empty(concepts, dataset):
    scene = dataset.records("scenes")[0]
    image = dataset.scenes.with_name("images") / scene["image_filename"]
    program = "count(filter_size[small](filter_size[large](scene())))"
    answer = concepts.ask(image, program, scene=dataset.scenes)
    assert (answer.first_disagreement, answer.values[2], answer.answer) == (None, frozenset(), "0")


@pytest.fixture(scope="module")
def from_crops(tmp_path_factory):
    tiny = {"steps": 2, "batch_size": 4, "validation_size": 2, "workers": 0}
    return ns.train(
        ns.load_config("clevr-concepts").updated(tiny), tmp_path_factory.mktemp("crops")
    )


def test_it_is_told_where_objects_are_and_never_what(from_crops, dataset, tmp_path):
    def logits(files):
        images = dataset.scenes.with_name("images")
        batch = from_crops.batch(
            list(from_crops.read(files.questions, scenes=files.scenes, images=images))[:12]
        )
        return from_crops(batch.inputs, batch.programs)

    scenes = dataset.records("scenes")
    for each in (each for scene in scenes for each in scene["objects"]):
        each |= {"color": "red", "shape": "cube", "size": "small", "material": "metal"}
    torch.testing.assert_close(logits(dataset), logits(dataset.changed(tmp_path, scenes=scenes)))
    with pytest.raises(ns.NeurosymError, match="--scenes"):
        from_crops.read(dataset.questions, images=dataset.scenes.with_name("images"))


def test_form_is_blind_to_hue_and_colour_is_not(from_crops):
    image = torch.randint(256, (1, 320, 480, 3), generator=torch.Generator().manual_seed(0)).byte()
    told = {"centres": torch.tensor([[[0.5, 0.5]]]), "mask": torch.tensor([[True]])}
    one, other = (
        from_crops.encoder({"image": each, **told}) for each in (image, image.roll(1, -1))
    )
    torch.testing.assert_close(one["form"], other["form"], atol=1e-4, rtol=0)
    assert not torch.allclose(one["color"], other["color"], atol=1e-3)


class Grid(ns.Encoder):
    image_size, frozen, seen = (24, 16), True, 0

    def forward(self, inputs):
        if "image" not in inputs:
            return inputs
        Grid.seen += len(inputs["image"])
        return {"features": inputs["image"][:, ::8, ::8] / 255}


def test_fixed_scenes_are_encoded_once_and_asked_fresh_questions(tiny_config, tmp_path):
    (registries := ns.Registries()).encoders.add("grid", Grid)
    changes = {"encoder": "grid", "domain_settings": {"scenes": 3}, "supervision": "answer"}
    config = tiny_config.updated(
        changes | {"steps": 12, "validate_every": 12, "validation_size": 1}
    )
    config = attrs.evolve(config, features=tmp_path / "store", curriculum=True)
    model = ns.train(config, tmp_path / "run", registries=registries)
    assert json.loads((tmp_path / "store/store.json").read_text())["images"] == 3
    assert Grid.seen < 12
    stream = model.domain.stream(model.language, 0)
    asked = [each for step in range(5) for each in stream(step, 20)]
    assert len({each.image for each in asked}) == 3
    assert len({each.program for each in asked}) > 80
    ns.train(attrs.evolve(config, seed=1), tmp_path / "other", registries=registries)
