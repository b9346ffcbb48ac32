"""The TMN paper's models on photographs, and the scenes that a teacher sees for them."""

import json
import re
import shutil

import pytest

import neurosym as ns
from neurosym.cli.main import main

SMALL = {"width": 16, "heads": 2}
ROWS = {
    "tmn-tree": {},
    "mmn": {"library": "photos-mmn"},
    "transformer-pr": {"library": "photos-transformer", "structure": "last", "text": "program"},
}


@pytest.fixture(scope="module")
def teacher(photo_config, tmp_path_factory):
    config = photo_config.updated({"domain_settings": {"common_answers": True}, "steps": 1})
    ns.train(config, run := tmp_path_factory.mktemp("runs") / "teacher", device="cpu")
    return run


@pytest.fixture(scope="module")
def config(photo_config, teacher):
    lessons = {"teacher": str(teacher), "pretraining": 2, "mosaics": 2}
    return ns.load_config("gqa-photos-tmn").updated(
        {
            "encoder_settings": photo_config.encoder_settings,
            "settings": photo_config.settings | SMALL,
            "parser_settings": {"from": ""},
            "supervision_settings": lessons,
            "questions": photo_config.questions,
            "features": teacher / "features",
            "validation_fraction": 0,
            "validation_size": 2,
            "steps": 4,
            "batch_size": 8,
        }
    )


@pytest.fixture(scope="module", params=ROWS)
def model(request, config, tmp_path_factory):
    ns.train(config.updated(ROWS[request.param]), run := tmp_path_factory.mktemp("run"))
    return ns.load(run, device="cpu")


def test_a_model_that_reads_words_learns_from_implied_questions_too(config, tmp_path):
    changes = {"text": "question", "supervision_settings": {"implied": 0.9}}
    model = ns.train(config.updated(ROWS["transformer-pr"] | changes), tmp_path / "run")
    examples = model.read(config.questions, features=config.features)
    assert not model.evaluate(examples).errors


@pytest.mark.parametrize(
    ("program", "allowed"),
    [
        ("choose([0], teal, maroon)", {"teal", "maroon"}),
        ("choose_n([0], okapi, zither)", {"okapi", "zither"}),  # not in its vocabulary
        ("choose_rel([0], cup, to the left of, to the right of)", {"left", "right"}),
        ("query_h([0])", {"left", "right"}),
        ("exist([0])", {"yes", "no"}),
    ],
)
def test_even_untrained_it_gives_only_an_answer_that_the_program_allows(
    model, photos, program, allowed
):
    assert model.ask(photos / "images/n0.jpg", f"select(mug); {program}").answer in allowed


def test_a_category_limits_names_and_a_kind_limits_values():
    language, domain = ns.load_language("gqa"), ns.Registries().domains["gqa"](limit_answers=True)

    def allowed(text):
        program = language.parse(text)
        return domain.allowed_answers(program, program.steps[-1])

    words = {"sofa", "cat", "red", "wood"}
    assert words & allowed("select(furniture); filter([0], red); query_n([1])") == {"sofa"}
    assert words & allowed("select(sofa); query([0], color)") == {"red"}
    assert allowed("select(sofa); relate([0], on); query_n([1])") is None


def test_generated_questions_come_first_and_are_true_of_the_observed_scenes(model, config):
    examples = list(model.read(config.questions, features=config.features))
    task = ns.Registries().tasks["observed-scenes"](**config.supervision_settings)
    stream = task.stream(model, examples, 0)
    first, later = stream(0, 24), stream(2, 24)
    assert all(each.scene for each in first)
    assert {each.scene is None for each in later} == {True, False}
    for each in first:
        value = ns.execute(each.program, model.domain.semantics, each.scene)[-1]
        assert each.answer == {True: "yes", False: "no"}.get(value, value)
    assert [each.program for each in stream(0, 24)] == [each.program for each in first]


def test_a_teacher_that_knows_no_names_is_refused(config, photo_run, tmp_path):
    config = config.updated({"supervision_settings": {"teacher": str(photo_run)}})
    with pytest.raises(ns.NeurosymError, match=r"photos: it can name no object"):
        ns.train(config, tmp_path)


def test_the_gqa_table_trains_and_tests_on_a_folder_of_photographs(
    config, photo_run, photos, tmp_path
):
    shutil.copytree(photos / "images", (split := tmp_path / "split") / "images")
    questions = json.loads((photos / "questions.json").read_text())
    for name, images in {"train": "012345", "test": "67"}.items():
        part = {key: each for key, each in questions.items() if key[0] in images}
        (split / f"{name}_questions.json").write_text(json.dumps(part))
    tables = "encoder_settings", "settings", "supervision_settings"
    changes = {name: getattr(config, name) for name in tables} | {"parser_settings": {"from": ""}}
    (plugin := tmp_path / "tiny.py").write_text(
        "import neurosym as ns\n"
        "def register(registries):\n"
        f"    config = ns.load_config('gqa-photos-tmn').updated({changes})\n"
        "    registries.presets.add('tiny', lambda task: config)\n"
    )
    rows = ["--plugin", str(plugin), "--models", "tiny", str(photo_run), "--steps", "3"]
    out = tmp_path / "out"
    assert main(["reproduce", "gqa", "--out", str(out), "--data", str(split), *rows]) == 0
    table = (out / "gqa.md").read_text()
    assert "Our split is not the paper's" in table
    assert re.search(r"photos \| +100\.0", table)
    (run,) = (each.parent for each in out.glob("**/run.json"))
    assert ns.load(run).training_images == {f"n{index}" for index in range(6)}


def test_a_run_from_another_trains_with_the_words_that_it_inherited(config, tmp_path):
    ns.train(config, tmp_path / "first")
    examples, confidences = [], []

    class Compare(ns.Callback):
        def on_save(self, run, folder):
            examples[:] = run.model.read(config.questions, features=config.features)
            for model in run.model, ns.load(folder):
                confidences.append([each.confidence for each in model.predict(examples)])

    more = config.updated({"init_from": tmp_path / "first", "seed": 1, "steps": 1})
    ns.train(more, tmp_path / "second", callbacks=[Compare()])
    assert confidences[0] == pytest.approx(confidences[1], abs=1e-5)
