import subprocess
import sys

import attrs
import numpy as np
import pytest
import torch
from PIL import Image

import neurosym as ns
from neurosym.explain.saliency import draw
from neurosym.model import attribution

# For each candidate, one look at its 3 x 2 tiles.
LOOK_AND_CHOOSE = """
parameter candidates = 1
evidence = empty()
repeat candidates as c {
    evidence = append(evidence, look(encode_places[c](), control(start(), zero()).out))
}
choose(evidence)
"""


def explain(model, example, **options):
    return attribution.explain(model.encode([example]), **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Gives the folder of a one-step run."""

    def train(preset, task, **changes):
        folder = tmp_path_factory.mktemp("runs")
        small = {"steps": 1, "batch_size": 8, "validation_size": 8}
        config = ns.load_config(preset, task=task).updated(small | changes)
        if config.domain == "svrt":
            config = config.updated({"domain_settings": {"samples": 8}})
        ns.train(config, folder, device="cpu")
        return folder

    return train


@pytest.fixture(scope="module")
def mareo_run(trained):
    stages = ["smooth 8", "block 8 3 2"]
    return trained("mareo-svrt", "2", settings={"width": 8, "stages": stages})


@pytest.fixture(scope="module")
def mareo(mareo_run):
    return ns.load(mareo_run, device="cpu")


@pytest.fixture(scope="module")
def chooser(trained, tmp_path_factory):
    routine = tmp_path_factory.mktemp("routines") / "look.routine"
    routine.write_text(LOOK_AND_CHOOSE)
    changes = {"settings": {"controller_width": 32}, "parameters": {"steps": ""}}
    run = trained("mareo-art", "dist3", routine=routine, **changes)
    return ns.load(run, device="cpu")


@pytest.fixture
def captum():
    pytest.importorskip("captum")


def examples(model, count=1):
    return model.domain.generate(model.language, "test", 0, count)


def stimuli(model, example):
    return torch.from_numpy(model.domain.inputs(example, None)["stimuli"])[None]


def shown(explanation):
    return [tuple(heatmap.title.split()[1:]) for heatmap in explanation.maps]


def test_mareo_shows_a_gradient_for_each_glimpse(mareo):
    (example,) = examples(mareo)
    explanation = explain(mareo, example, methods=())
    assert shown(explanation) == [("attend", "gradient")] * 4
    assert explanation.prediction == next(mareo.predict([example])).answer

    images = stimuli(mareo, example).requires_grad_()
    (trace,) = mareo.network.trace({"stimuli": images}, [mareo.routine])
    last = [each for each in trace.steps if each.step.operation == "attend"][-1]
    last.output.norm().backward()
    assert images.grad.any()
    np.testing.assert_allclose(explanation.maps[-1].values, images.grad[0, 0].abs(), rtol=1e-4)


def test_operations_choose_other_steps(mareo):
    (example,) = examples(mareo)
    explanation = explain(mareo, example, methods=(), operations=["relate", "control"])
    # The image has no path to the first control.
    assert [name for name, _ in shown(explanation)] == ["control"] * 3 + ["relate"]
    with pytest.raises(ns.NeurosymError, match="no step atend; did you mean attend"):
        explain(mareo, example, operations=["atend"])


def test_attention_is_the_chosen_candidates_and_has_the_layout_of_its_tiles(chooser):
    chosen = set()
    for example in examples(chooser, 6):
        explanation = explain(chooser, example, methods=())
        choice = int(explanation.prediction)
        chosen.add(choice)
        looks = [each for each in chooser.trace(example).steps if each.step.operation == "look"]
        assert shown(explanation) == [("look", "attention")]
        assert explanation.stimulus.shape == (96, 64)
        np.testing.assert_array_equal(explanation.stimulus, stimuli(chooser, example)[0, choice])
        expected = looks[choice].attention.reshape(3, 2)
        np.testing.assert_allclose(explanation.maps[0].values, expected, rtol=1e-5)
    assert len(chosen) > 1

    heat, ink = draw([explanation]).axes[1].images
    assert heat.get_extent() == ink.get_extent()


def test_objects_are_laid_out_as_tiles_under_their_attention(trained):
    run = trained("mareo-art", "rmts", routine="transformer", domain_settings={"view": "objects"})
    model = ns.load(run, device="cpu")
    (example,) = examples(model)
    explanation = explain(model, example, methods=())
    assert shown(explanation) == [("transform", "attention")]
    assert explanation.maps[0].values.shape == (2, 3)
    fourth = model.domain.inputs(example, None)["objects"][3]
    np.testing.assert_array_equal(explanation.stimulus[32:, :32], fourth)


@pytest.mark.usefixtures("captum")
def test_the_answers_maps_are_of_the_predicted_logit(mareo):
    (example,) = examples(mareo)
    *_, saliency, integrated, smooth = explain(mareo, example).maps
    images = stimuli(mareo, example).requires_grad_()
    logits, blank = mareo(
        {"stimuli": torch.cat([images, 0 * images.detach()])}, [mareo.routine] * 2
    )
    best = logits.argmax()
    logits[best].backward()

    np.testing.assert_allclose(saliency.values, images.grad[0, 0].abs(), rtol=1e-2, atol=1e-7)
    assert integrated.values.sum() == pytest.approx((logits - blank)[best].item(), rel=0.05)
    assert smooth.values.min() >= 0
    assert not np.allclose(smooth.values, saliency.values)


@pytest.mark.usefixtures("captum")
def test_the_seed_decides_the_picture(cli, mareo_run, tmp_path):
    def picture(name, seed):
        flags = "--count", 1, "--methods", "smoothgrad", "--operations", "relate", "--seed", seed
        cli("explain", mareo_run, "--out", tmp_path / name, *flags)
        return np.asarray(Image.open(tmp_path / name)).tobytes()

    assert picture("a.png", 0) == picture("b.png", 0) != picture("c.png", 1)


def test_names_stay_text(mareo):
    name = r"$\broken{$.png"
    explanation = attrs.evolve(explain(mareo, examples(mareo)[0], methods=()), name=name)
    figure = draw([explanation])
    figure.draw_without_rendering()  # as mathtext, the name would not parse
    assert figure.axes[0].get_ylabel() == name


def test_a_broken_image_is_named_and_spares_the_old_picture(cli, mareo_run, tmp_path):
    images, out = tmp_path / "images", tmp_path / "maps.png"
    cli("generate", "svrt", "--out", images, "--count", 1)
    (images / "zz.png").write_text("not an image")
    flags = "--images", images, "--out", out, "--methods"
    assert "drew 1 example" in cli("explain", mareo_run, "--count", 1, *flags).err
    before = out.read_bytes()
    assert "zz.png is not a readable image" in cli("explain", mareo_run, *flags, expect=2).err
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out maps.txt", "must end in .png"),
        ("--out maps.png --count 0", "--count must be at least 1"),
        ("--out images/maps.png --images images", "among the input images"),
    ],
)
def test_unusable_flags_are_refused(cli, mareo_run, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("explain", mareo_run, *flags.split(), expect=2).err
    assert not list(tmp_path.iterdir())


def test_a_model_without_images_is_refused(cli, tiny_run, tmp_path):
    result = cli("explain", tiny_run, "--out", tmp_path / "maps.png", expect=2)
    assert "runs a routine on images" in result.err


def test_only_the_methods_need_captum(cli, mareo_run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "captum.attr", None)
    command = "explain", mareo_run, "--out", tmp_path / "maps.png", "--count", 1
    assert "pip install '.[explain]'" in cli(*command, expect=2).err
    cli(*command, "--methods")


def test_help_needs_no_torch():
    code = (
        "import sys; from neurosym.cli.main import main; "
        "sys.exit(main(['explain', '--help']) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
