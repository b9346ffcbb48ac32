"""A parser, a detector and a domain of one's own."""

import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn

import neurosym as ns

LANGUAGE = """
name = "lamps"
domain = "lamps"
types.Lamps = { readout = "set" }
types.Count = { values = ["0", "1", "2"] }
operations.lit = { output = "Lamps" }
operations.dark = { output = "Lamps" }
operations.count = { inputs = ["Lamps"], output = "Count" }
"""
HALVES = [[0, 0, 0.5, 1], [0.5, 0, 1, 1]]


class Lamps(ns.Domain):
    """Two lamps side by side. It overrides only what the first release's `Domain` had."""

    semantics = {  # noqa: RUF012
        "lit": lambda scene: frozenset(np.flatnonzero(scene).tolist()),
        "dark": lambda scene: frozenset(np.flatnonzero(np.logical_not(scene)).tolist()),
        "count": lambda scene, lamps: len(lamps),
    }

    def __init__(self, *, brightness: float = 1.0):
        super().__init__()
        self.brightness = brightness

    def read_scene(self, record):
        return tuple(record["lamps"])

    def inputs(self, example, rng):
        return {"features": self.brightness * np.float32(example.scene)[:, None]}

    def object_regions(self, scene):
        return np.float32([[0.25, 0.5, 0.25], [0.75, 0.5, 0.25]])

    def perceived_scene(self, tokens):
        return tuple(bool(each > 0.5) for each in tokens[:, 0])

    def category(self, program):
        return program.steps[0].operation


class LampDetector(ns.Detector):
    """It starts out taking bright for dark."""

    image_size = 8, 4

    def __init__(self, *, gain: float = -1.0):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(gain))

    def logits(self, images):
        return self.gain * (images[:, 2, [1, 6], :1] / 255 - 0.5)

    def detect(self, images):
        return {
            "features": self.logits(images).sigmoid(),
            "mask": torch.ones(len(images), 2, dtype=torch.bool),
            "boxes": torch.tensor(HALVES).expand(len(images), -1, -1),
        }

    def loss(self, images, boxes, tokens):
        assert boxes.tolist() == [HALVES] * len(images)
        logits = self.logits(images)
        accuracy = ((logits > 0) == (tokens > 0)).float().mean()
        return ns.LossOutput(F.binary_cross_entropy_with_logits(logits, tokens), accuracy)


class FixedDetector(LampDetector):
    loss = ns.Detector.loss


class BagOfWords(nn.Module):
    """Chooses between two programs."""

    def __init__(self, language, *, words: tuple[str, ...], start: float = 0.0):
        super().__init__()
        self.words, self.start = words, start
        self.programs = [language.parse(f"count({name}())") for name in ("lit", "dark")]
        self.weights = nn.Parameter(torch.full((len(words), 2), start))

    def bag(self, question):
        return np.float32([word in question.split() for word in self.words])

    def encode(self, question, program):
        if program not in self.programs:
            raise ns.RecordError("it is not one of my two programs")
        return {"bag": self.bag(question), "choice": np.array(self.programs.index(program))}

    def loss(self, batch):
        logits = batch["bag"] @ self.weights
        accuracy = (logits.argmax(1) == batch["choice"]).float().mean()
        return ns.LossOutput(F.cross_entropy(logits, batch["choice"]), accuracy)

    def parse(self, questions):
        choices = [(torch.from_numpy(self.bag(each)) @ self.weights).argmax() for each in questions]
        return [ns.ParsedQuestion(self.programs[each]) for each in choices]


class Echo:
    def __init__(self, language):
        pass

    def parse(self, questions):
        return list(map(ns.ParsedQuestion, questions))


def register(registries):
    registries.domains.add("lamps", Lamps)
    registries.encoders.add("lamp-detector", LampDetector)
    registries.encoders.add("fixed-detector", FixedDetector)
    registries.parsers.add("bag", BagOfWords)
    registries.parsers.add("echo", Echo)


@pytest.fixture(scope="module")
def lamps(tmp_path_factory):
    """A folder with the language, a config, and questions about all four scenes."""
    folder = tmp_path_factory.mktemp("lamps")
    (folder / "images").mkdir()
    scenes, questions = [], []
    for index, scene in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)]):
        pixels = np.kron(np.uint8([scene]) * 255, np.ones((4, 4), np.uint8))
        Image.fromarray(pixels).save(folder / "images" / f"{index}.png")
        scenes.append({"image_index": index, "lamps": scene})
        for word, name, count in (("on", "lit", sum(scene)), ("off", "dark", 2 - sum(scene))):
            asked = {"question": f"how many are {word}", "program": f"count({name}())"}
            questions.append({"image_index": index, **asked, "answer": count})
    (folder / "scenes.json").write_text(json.dumps(scenes))
    (folder / "questions.json").write_text(json.dumps(questions))
    (folder / "lamps.toml").write_text(LANGUAGE)
    (folder / "train.toml").write_text(
        'language = "lamps.toml"\nquestions = "questions.json"\nscenes = "scenes.json"\n'
        "settings.width = 8\nsteps = 2\nbatch_size = 8\nvalidation_fraction = 0"
    )
    return folder


@pytest.fixture
def command(cli):
    return lambda *arguments, expect=0: cli(*arguments, "--plugin", __file__, expect=expect)


@pytest.fixture(scope="module")
def trained(lamps, registries):
    config = ns.load_config(lamps / "train.toml")
    changes = {"supervision": "steps", "domain_settings": {"brightness": 3}}
    return ns.train(config.updated(changes), lamps / "run", device="cpu", registries=registries)


def test_a_domain_in_the_first_releases_style_solves_trains_and_scores(
    command, trained, lamps, tmp_path
):
    files = "--questions", lamps / "questions.json", "--scenes", lamps / "scenes.json"
    command("solve", *files, "--language", lamps / "lamps.toml", "--out", tmp_path / "p.json")
    rows = json.loads((tmp_path / "p.json").read_text())
    assert "".join(each["prediction"] for each in rows) == "02111120"

    examples = list(trained.read(lamps / "questions.json", scenes=lamps / "scenes.json"))
    assert trained.batch(examples[2:3]).inputs["features"].tolist() == [[[0], [3]]]
    scores = trained.evaluate(examples, executor="symbolic")
    assert scores.by_type == {"dark": ns.Tally(4, 4), "lit": ns.Tally(4, 4)}
    with pytest.raises(ns.NeurosymError, match="the domain Lamps lacks a generator"):
        trained.domain.generate(trained.language, "train", 0)


def test_a_domain_may_get_its_constructor_from_a_later_base_class(lamps, tmp_path):
    class Dimmable:
        def __init__(self, *, brightness: float = 1.0):
            self.brightness = brightness

    class Mixed(ns.Domain, Dimmable):
        read_scene, inputs = Lamps.read_scene, Lamps.inputs

    registries = ns.Registries()
    registries.domains.add("lamps", Mixed)
    config = ns.load_config(lamps / "train.toml").updated({"domain_settings": {"brightness": 3}})
    assert ns.train(config, tmp_path, device="cpu", registries=registries).domain.brightness == 3


def parser_command(lamps, tmp_path, *settings):
    return (
        *("train", "clevr-parser", "--init-from", lamps / "run", "--out", tmp_path / "parsing"),
        *("--questions", lamps / "questions.json", "--steps", 3, "--batch-size", 8),
        *("--validation-fraction", 0, "--parser-settings", *settings),
    )


def test_a_parser_of_ones_own_is_trained_saved_and_loaded(
    command, trained, registries, lamps, tmp_path
):
    command(*parser_command(lamps, tmp_path, "kind=bag", "start=2"))
    ns.load(tmp_path / "parsing", registries=registries).save(tmp_path / "saved")
    model = ns.load(tmp_path / "saved", device="cpu", registries=registries)
    assert isinstance(model.parser, ns.TrainableParser)
    assert (model.parser.words, model.parser.start) == (("are", "how", "many", "off", "on"), 2)
    torch.testing.assert_close(model.network.state_dict(), trained.network.state_dict())

    files = "--questions", lamps / "questions.json", "--scenes", lamps / "scenes.json"
    flags = "--from-text", "--executor", "symbolic", "--json"
    assert json.loads(command("evaluate", tmp_path / "saved", *files, *flags).out)["accuracy"] == 1
    with pytest.raises(ns.NeurosymError, match="lamps"):
        ns.load(tmp_path / "saved")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("kind=echo", "the parser echo cannot learn"),
        ("kind=bags", "did you mean bag?"),
        ("kind=bag stat=1", "did you mean start?"),
    ],
)
def test_a_parser_that_cannot_be_trained_is_refused(
    command, trained, lamps, tmp_path, settings, cause
):
    assert cause in command(*parser_command(lamps, tmp_path, *settings.split()), expect=2).err
    assert not (tmp_path / "parsing").exists()


def test_a_detector_of_ones_own_learns_and_feeds_the_symbolic_executor(
    command, registries, lamps, logged, tmp_path
):
    command(
        *("train", lamps / "train.toml", "--images", lamps / "images", "--out", tmp_path),
        *("--encoder", "lamp-detector", "--supervision", "objects", "--learning-rate", 0.6),
        *("--steps", 4, "--validate-every", 1),
    )
    scores = logged(tmp_path, "validation_accuracy")
    assert (scores[1], scores[4]) == (0.5, 1)  # one lamp of two is counted right either way

    model = ns.load(tmp_path, device="cpu", registries=registries)
    examples = model.read(lamps / "questions.json", images=lamps / "images", executor="symbolic")
    assert "".join(each.answer for each in model.predict(examples, executor="symbolic")) == (
        "02111120"
    )
    answer = model.ask(lamps / "images" / "1.png", "count(lit())", executor="symbolic")
    assert (answer.values, answer.warnings) == ((frozenset({1}), "1"), ())


def test_a_detector_without_a_loss_can_be_used_but_not_trained(command, lamps, tmp_path):
    train = "train", lamps / "train.toml", "--images", lamps / "images"
    train += "--encoder", "fixed-detector", "--encoder-settings", "gain=9"
    err = command(*train, "--supervision", "objects", "--out", tmp_path / "no", expect=2).err
    assert "the detector FixedDetector has no loss" in err

    command(*train, "--freeze", "encoder", "--out", tmp_path / "run")
    files = "--questions", lamps / "questions.json", "--images", lamps / "images"
    result = command("evaluate", tmp_path / "run", *files, "--executor", "symbolic", "--json")
    assert json.loads(result.out)["accuracy"] == 1
