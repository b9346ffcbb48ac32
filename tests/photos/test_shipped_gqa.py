"""The shipped model, with the pretrained models that it downloads."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

import neurosym as ns

pytestmark = pytest.mark.pretrained

ROOT = Path(__file__).parents[2]
COFFEE = ROOT / "examples/photos/coffee.jpg"


@pytest.fixture(scope="module")
def model():
    return ns.load("gqa")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Is there a spoon?", "yes"),
        ("are there any giraffes", "no"),
        ("What is the table made of?", "wood"),
        ("Is the spoon to the left or to the right of the cup?", "right"),
        ("Is this an espresso or a xylophone?", "espresso"),  # neither is in its vocabulary
    ],
)
def test_it_answers_about_a_photograph(model, question, answer):
    assert model.ask(COFFEE, question).answer == answer


def test_it_reads_a_persons_wording(model):
    (parsed,) = model.parser.parse(["What colour is the mug left of the laptop?"])
    program = "select(laptop); relate_inv_name([0], to the left of, mug); query([1], color)"
    assert parsed.program == model.language.parse(program)


def test_what_it_cannot_know_gets_a_warning(model):
    assert "cannot count" in model.ask(COFFEE, "How many cups are there?").warnings[0]
    assert "nothing fits well" in model.ask(COFFEE, "What color is the giraffe?").warnings[0]
    assert "two options" in model.ask(COFFEE, "Is the drink coffee, tea, or milk?").warnings[0]


def test_a_question_with_only_its_text_is_scored_under_its_type(model, tmp_path):
    record = {"imageId": "coffee.jpg", "question": "Is there a spoon?", "answer": "yes"}
    (path := tmp_path / "questions.json").write_text(json.dumps([record]))
    scores = model.evaluate(model.read(path, images=COFFEE.parent))
    assert scores.by_type == {"binary": ns.Tally(1, 1), "structural/verify": ns.Tally(1, 1)}


def test_a_tiny_photograph_gets_an_answer_and_a_warning(model):
    answer = model.ask(Image.open(COFFEE).resize((24, 16)), "Is it indoors?")
    assert "only 24 x 16" in answer.warnings[0]
    assert "single out" not in answer.html()


def test_a_rotated_cmyk_photograph_is_seen_upright(model, tmp_path):
    (exif := Image.Exif())[0x0112] = 3  # upside down
    Image.open(COFFEE).rotate(180).convert("CMYK").save(tmp_path / "odd.jpg", exif=exif)
    assert model.ask(tmp_path / "odd.jpg", "On which side is the spoon?").answer == "right"


def test_it_is_small_and_knows_its_training_images(model):
    assert sum(each.stat().st_size for each in (ROOT / "models/gqa").iterdir()) < 30 * 10**6
    assert len(model.training_images) > 200


def test_it_was_trained_on_no_test_photograph(model, shared):
    test = json.loads((shared / "gqa-photos/test_questions.json").read_text())
    assert model.training_images.isdisjoint(each["imageId"] for each in test.values())


def test_the_manuals_code_runs(model, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(ns, "load", {"gqa": model}.get, raising=False)
    monkeypatch.chdir(shutil.copy(COFFEE, tmp_path / "kitchen.jpg").parent)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/photographs.md").read_text(), re.S)
    exec(code, {})
    assert capsys.readouterr().out.endswith("\nbrown\n")


def test_another_pipelines_model_answers_one_step(model, monkeypatch, capsys):
    monkeypatch.setattr(ns, "load", {"gqa": model}.get, raising=False)
    monkeypatch.setattr(sys, "argv", ["vqa_module.py"])
    runpy.run_path(str(ROOT / "examples/photos/vqa_module.py"), run_name="__main__")
    assert re.search("with BLIP: (metal|silver|stainless steel)\n", capsys.readouterr().out)


def test_blip_answers_from_the_text_and_not_from_the_program(model, tmp_path):
    record = {"imageId": "coffee", "question": "Is there a spoon?", "answer": "yes"}
    questions = {"1": record | {"program": "select(giraffe); exist([0])"}}
    (path := tmp_path / "questions.json").write_text(json.dumps(questions))
    examples = list(model.read(path, images=COFFEE.parent))
    answers = [
        next(model.predict(examples, executor=each)).answer for each in ("neural", "blip-vqa")
    ]
    assert answers == ["no", "yes"]


@pytest.mark.parametrize(
    ("program", "answer", "probability"),
    [
        ("select(cup); relate_inv([0], near); query_n([1])", "coffee", 0.351),
        ("select(utensil); filter([0], silver); query_n([1])", "spoon", 0.870),
        ("select(table); query([0], color)", "brown", 0.560),
        ("select(spoon); verify_rel([0], on, plate)", "yes", 0.774),
        ("select(cup); select(plate); common([0], [1])", "shape", 0.420),
    ],
)
def test_its_stored_weights_keep_their_meaning(model, program, answer, probability):
    """A change in the order of a prior's terms would leave most answers as they are."""
    found = model.ask(COFFEE, program)
    assert (found.answer, found.probability) == (answer, pytest.approx(probability, abs=0.005))
