import json
import shutil

import pytest
import safetensors.torch
import torch
from PIL import Image

import neurosym as ns

COLOR = "select(mug); query([0], color)"


@pytest.fixture
def model(photo_run):
    return ns.load(photo_run, device="cpu")


@pytest.fixture
def passes(model):
    """Grows whenever the pretrained embedder sees an image."""
    seen = []
    model.encoder.embedder.register_forward_hook(lambda *_: seen.append(1))
    return seen


def test_it_learns_from_pixels_and_encodes_each_image_once(model, photos, passes):
    examples = list(model.read(photos / "questions.json", images=photos / "images"))
    assert model.evaluate(examples[::2] + examples[1::2], batch_size=3).accuracy == 1
    assert len(passes) == 8


def test_a_further_question_needs_no_further_look_unless_the_file_changes(
    model, photos, passes, tmp_path
):
    path = shutil.copy(photos / "images/n0.jpg", tmp_path / "mine.jpg")
    assert [model.ask(path, COLOR).answer for _ in range(2)] == ["red", "red"]
    shutil.copy(photos / "images/n1.jpg", path)
    assert [model.ask(each, COLOR).answer for each in (path, *[Image.open(path)] * 2)] == [
        "blue"
    ] * 3
    assert len(passes) == 3


def test_a_store_stands_in_for_the_images(cli, model, photo_run, photos, passes, tmp_path):
    cli("features", photos / "images", "--backbone", photo_run, "--out", tmp_path / "store")
    stored = list(model.predict(model.read(photos / "questions.json", features=tmp_path / "store")))
    assert not passes
    seen = model.predict(model.read(photos / "questions.json", images=photos / "images"))
    assert [each.confidence for each in stored] == pytest.approx(
        [each.confidence for each in seen], abs=1e-4
    )


def test_a_store_of_other_settings_is_refused(cli, stand_ins, photo_run, photos, tmp_path):
    settings = [f"{name}={value}" for name, value in stand_ins.items()]
    flags = "--encoder", "photos", "--settings", *settings, "regions=4", "embedder_size=32"
    cli("features", photos / "images", *flags, "--out", tmp_path / "store")
    inputs = "--questions", photos / "questions.json", "--features", tmp_path / "store"
    assert (
        "not those that the model was trained on"
        in cli("evaluate", photo_run, *inputs, expect=2).err
    )


def test_a_checkpoint_only_names_the_pretrained_weights(model, stand_ins, tmp_path):
    model.save(tmp_path / "saved")
    assert list(safetensors.torch.load_file(tmp_path / "saved/encoder.safetensors")) == ["things"]
    assert stand_ins["detector"].rpartition("/")[2] in (tmp_path / "saved/README.md").read_text()
    assert ns.load(tmp_path / "saved").training_images == model.training_images


def test_evaluate_warns_of_the_images_that_were_trained_on(cli, model, photo_run, photos, tmp_path):
    records = json.loads((photos / "questions.json").read_text())
    held_out = {
        key: each for key, each in records.items() if each["imageId"] not in model.training_images
    }
    (tmp_path / "held.json").write_text(json.dumps(held_out))
    flags = photo_run, "--images", photos / "images", "--questions"
    assert (
        "trained on the images of 12 questions"
        in cli("evaluate", *flags, photos / "questions.json").err
    )
    assert len(held_out) == 4
    assert "trained on" not in cli("evaluate", *flags, tmp_path / "held.json").err


def test_words_that_it_never_saw_are_told_apart_and_can_be_answers(model, photos):
    def ask(text):
        return model.ask(photos / "images/n0.jpg", text)

    traces = (ask(f"select(mug); verify([0], {word})").trace for word in ("fluffy", "spiky"))
    one, other = (each.steps[-1].output for each in traces)
    assert one != other
    assert ask("select(mug); choose([0], fluffy, spiky)").answer in ("fluffy", "spiky")
    assert ask("select(mug); choose_n([0], okapi, zither)").answer in ("okapi", "zither")


def test_the_order_of_options_changes_nothing(model, photos):
    texts = (f"s0 = choose[{each}](select[mug]())" for each in ("red, teal", "teal, red"))
    one, other = (model.ask(photos / "images/n0.jpg", each) for each in texts)
    assert one.program != other.program
    assert (one.answer, one.probability) == (other.answer, pytest.approx(other.probability))


@pytest.mark.parametrize(
    ("mode", "size"), [("CMYK", (60, 40)), ("RGB", (1, 1)), ("RGB", (30, 400))]
)
def test_any_mode_and_shape_of_image_works(mode, size, model, photos, tmp_path):
    Image.open(photos / "images/n1.jpg").convert(mode).resize(size).save(tmp_path / "odd.jpg")
    assert model.ask(tmp_path / "odd.jpg", COLOR).answer == "blue"


def test_a_report_draws_the_selected_boxes(model, photos):
    answer = model.ask(photos / "images/n0.jpg", COLOR)
    assert answer.objects[0] == "the whole photograph"
    assert answer.html().count('class="chosen"') == len(answer.values[0]) > 0
    assert "score" in answer.describe(0)


def test_a_run_resumes_from_its_stored_features(photo_config, photo_run, tmp_path):
    class Stop(ns.Callback):
        def on_log(self, run, metrics):
            run.stop()

    config = photo_config.updated({"log_every": 15})
    ns.train(config, tmp_path / "run", device="cpu", callbacks=[Stop()])
    written = (tmp_path / "run/features/features.bin").stat().st_mtime_ns
    resumed = ns.train(config, tmp_path / "run", device="cpu", resume=True).network.state_dict()
    assert (tmp_path / "run/features/features.bin").stat().st_mtime_ns == written
    assert all(
        each.equal(resumed[name]) for name, each in ns.load(photo_run).network.state_dict().items()
    )


def test_it_learns_under_autocast(photo_config, photos, tmp_path):
    model = ns.train(photo_config.updated({"precision": "bfloat16"}), tmp_path, device="cpu")
    examples = model.read(photos / "questions.json", features=tmp_path / "features")
    assert model.evaluate(examples).accuracy == 1


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_keeps_the_probabilities(model, photos, precision):
    texts = COLOR, "select(mug); query_n([0])", "select(mug); relate([0], on); exist([1])"
    found = []
    for model.precision in "float32", precision:
        found.append([model.ask(photos / "images/n0.jpg", each).probability for each in texts])
    assert found[1] == pytest.approx(found[0], abs=0.1)


@torch.inference_mode()
def test_loaded_words_take_the_place_of_those_already_used(photo_run, photos):
    def probability(model):
        return model.ask(photos / "images/n0.jpg", COLOR).probability

    used, unused = (ns.load(photo_run, device="cpu") for _ in range(2))
    before, weights = probability(used), used.network.state_dict()
    weights["stem.known.lexicon.table"] = weights["stem.known.lexicon.table"].flip(0)
    for model in used, unused:
        model.network.load_state_dict(weights)
    assert probability(used) == probability(unused) != before


@pytest.mark.gpu
def test_a_gpu_learns_and_answers_as_the_cpu_does(photo_config, photos, tmp_path, gpu):
    ns.train(photo_config, tmp_path, device=gpu)
    results = []
    for model in (ns.load(tmp_path, device=each) for each in ("cpu", gpu)):
        examples = list(model.read(photos / "questions.json", images=photos / "images"))
        assert model.evaluate(examples).accuracy == 1
        results.append([each.confidence for each in model.predict(examples)])
    assert results[1] == pytest.approx(results[0], abs=0.01)


def test_without_a_network_the_message_says_what_to_do(stand_ins, monkeypatch, tmp_path):
    import huggingface_hub

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ns.NeurosymError, match=r"owlvit.*cannot be downloaded.*Connect to the net"):
        ns.Registries().encoders["photos"]()
