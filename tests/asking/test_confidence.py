"""How sure an answer is, and which of a question's readings it comes from."""

import json
from random import Random
from types import SimpleNamespace

import attrs
import pytest

import neurosym as ns

CLEVR = ns.load_language("clevr")
COUNT, NOTHING = "count(scene())", "filter_size[small](filter_size[large](scene()))"
TORN_PARSER = """
import neurosym as ns

class Torn:
    def __init__(self, language):
        texts = {"count(scene())": 0.7, "count(filter_color[red](scene()))": 0.3}
        self.programs = [ns.ScoredProgram(language.parse(t), p) for t, p in texts.items()]

    def parse(self, questions):
        raise NotImplementedError

    def rank(self, questions, count):
        return [ns.Ranking(self.programs)] * len(questions)

def register(registries):
    registries.parsers.add("torn", Torn)
"""


def ranking(**chances):
    """A parser with the same likeliest programs for any question."""
    named = {
        "everything": COUNT,
        "doubled": "count(union(scene(), scene()))",
        "nothing": f"count({NOTHING})",
        "senseless": f"count(same_color(unique({NOTHING})))",
    }
    programs = [ns.ScoredProgram(CLEVR.parse(named[name]), p) for name, p in chances.items()]
    return SimpleNamespace(parse=list, rank=lambda texts, _: [ns.Ranking(programs)] * len(texts))


@pytest.fixture
def ask(shipped, shot):
    return lambda **chances: shipped.ask(shot.image, "How many of them?", parser=ranking(**chances))


def test_a_close_runner_up_is_shown_and_lowers_the_confidence(ask, shot):
    sure, torn = ask(everything=0.99, nothing=0.01), ask(everything=0.6, nothing=0.4)
    assert sure.answer == torn.answer == str(len(shot.objects))
    assert sure.runner_up is None
    assert (torn.runner_up.answer, torn.runner_up.probability) == ("0", pytest.approx(0.4))
    assert torn.runner_up.paraphrase in torn.html()
    assert torn.confidence < 0.8 * sure.confidence


def test_readings_with_one_answer_add_up(ask, shot):
    answer = ask(nothing=0.4, everything=0.35, doubled=0.25)
    assert (answer.program, answer.answer) == (CLEVR.parse(COUNT), str(len(shot.objects)))


def test_a_reading_that_speaks_of_what_is_not_there_gives_way(ask):
    answer = ask(senseless=0.9, everything=0.1)
    assert (answer.program, answer.warnings) == (CLEVR.parse(COUNT), ())


def test_without_a_scene_a_reading_that_leaves_out_a_word_still_gives_way(cli, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text(TORN_PARSER)
    (questions := tmp_path / "q.json").write_text('[{"question": "How many red things?"}]')
    files = "--questions", questions, "--out", tmp_path / "out.json"
    cli("parse", "clevr", *files, "--parser", "torn", "--plugin", plugin)
    assert "filter_color" in (tmp_path / "out.json").read_text()


def test_ask_and_predict_agree(shipped, shot):
    question = "What colour is the fluffy thing?"
    asked = shipped.ask(shot.image, question)
    (predicted,) = shipped.predict([ns.Example(id="0", question=question, image=shot.image)])
    assert (predicted.answer, predicted.warnings) == (asked.answer, asked.warnings)
    assert predicted.confidence == pytest.approx(asked.confidence, rel=1e-3)


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("Which cube has the longest shadow?", "shadows"),
        ("If the ball rolled left, what would it hit?", "what might happen"),
        ("How many orange things are there?", "the colour orange"),
        ("Are there any cones?", "the shape cone"),
        ("What color is the second smallest cube?", "the second of a series"),
        ("Are there twice as many cubes as balls?", "multiples"),
        ("Are there 12 cubes?", "numbers over ten"),
        ("What color is the floor?", "the floor"),
        ("Why is the cube red?", "reasons"),
    ],
)
def test_what_the_language_cannot_say_is_named_and_doubted(shipped, shot, question, subject):
    answer = shipped.ask(shot.image, question)
    assert any(f"cannot speak of {subject}" in each for each in answer.warnings)
    assert answer.confidence < 0.1


def test_an_answer_about_a_thing_that_is_not_there_is_doubted(shipped, shot):
    assert shipped.ask(shot.image, f"query_color(unique({NOTHING}))").confidence < 0.4


def test_calibration_learns_how_far_each_kind_of_evidence_can_be_trusted(
    cli, tiny_run, dataset, tmp_path
):
    """Answers to the questions that hold a strange word are right one time in four."""
    model, rng = ns.load(tiny_run, device="cpu"), Random(0)
    parser = SimpleNamespace(
        parse=lambda texts: [ns.ParsedQuestion(COUNT, ("odd",) * ("odd" in t)) for t in texts]
    )
    first = next(model.read(dataset.questions, scenes=dataset.scenes))
    plain = attrs.evolve(
        first, program=None, question="how many", answer=str(len(first.scene.objects))
    )
    odd = attrs.evolve(plain, question="how many odd")
    examples = [plain] * 200 + [odd] * 50 + [attrs.evolve(odd, answer="0")] * 150
    rng.shuffle(examples)
    model.parser = parser
    before = model.evaluate(examples, executor="symbolic").measures
    model.calibrate(examples, executor="symbolic")
    after = model.evaluate(examples, executor="symbolic").measures
    assert after["calibration_error"] < 0.03 < 0.2 < before["calibration_error"]
    assert after["surer_half_accuracy"] == 1

    model.parser = None
    model.save(tmp_path / "copy")
    predictions = ns.load(tmp_path / "copy").predict(
        [plain, odd], executor="symbolic", parser=parser
    )
    assert [each.confidence for each in predictions] == pytest.approx([1, 0.25], abs=0.04)


def test_the_command_writes_a_calibrated_copy(cli, tiny_run, dataset, tmp_path):
    def error(model):
        (scores,) = json.loads(cli("evaluate", model, *dataset.flags, "--json").out)[
            "files"
        ].values()
        return scores["calibration_error"]

    cli("calibrate", tiny_run, *dataset.flags, "--out", tmp_path / "copy")
    assert error(tmp_path / "copy") < error(tiny_run)
    bare = dataset.changed(tmp_path, questions=[{"image_index": 0, "program": COUNT}])
    result = cli("calibrate", tiny_run, *bare.flags, "--out", tmp_path / "other", expect=2)
    assert "no example has both an answer" in result.err
