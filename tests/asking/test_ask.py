import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import neurosym as ns

QUESTION = "How many small things are there?"
PROGRAM = "count(filter_size[small](scene()))"


def test_the_last_line_is_the_answer_to_a_question_or_a_program(cli, shot):
    for text in (QUESTION, "  how MANY   small things are there", PROGRAM):
        *lines, answer = cli("ask", shot.image, text).out.splitlines()
        assert answer == str(shot.count(size="small"))
        assert "s1 = filter_size[small](s0)" in lines[-3]
        assert (lines[0] == f"read as: {QUESTION}") == (text != PROGRAM)


def rotated(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return image.transpose(Image.Transpose.ROTATE_90), {"exif": exif}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.jpg", lambda image: (image, {})),
        ("a.png", lambda image: (image.convert("RGBA"), {})),
        ("a.png", lambda image: (image.convert("L"), {})),
        ("a.jpg", rotated),
        ("a.png", lambda image: (image.resize((320, 240)), {})),
        ("a.webp", lambda image: (image.resize((1200, 800)), {})),
    ],
)
def test_images_work_as_people_save_them(shipped, shot, tmp_path, name, change):
    image, options = change(Image.open(shot.image))
    image.save(tmp_path / name, **options)
    answer = shipped.ask(tmp_path / name, QUESTION)
    assert answer.answer == str(shot.count(size="small"))
    assert any("grey" in each for each in answer.warnings) == (image.mode == "L")


def test_an_image_may_be_in_memory_or_change_on_disk(shipped, shot, tmp_path):
    image = Image.open(shot.image)
    image.save(path := tmp_path / "a.png")
    for source in (image, np.asarray(image), path):
        assert shipped.ask(source, "count(scene())").answer == str(len(shot.objects))
    Image.new("RGB", (480, 320), (120, 120, 120)).save(path)
    assert shipped.ask(path, "count(scene())").warnings[0] == "no object was found in the image"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([""], "the question is empty"),
        ([" ?"], "the question is empty"),
        ([], "the question is empty"),
        (["wieviele Dinge"], "knows none of the question's words"),
        (["count (filter_colour[red](scene()))"], "did you mean filter_color?"),
        (["red " * 501], "over the limit of 500 words"),
    ],
)
def test_a_question_that_cannot_be_used_gets_a_message(cli, shot, arguments, message):
    assert message in cli("ask", shot.image, *arguments, expect=2).err


def test_a_missing_image_is_named_and_an_image_is_never_overwritten(cli, shot):
    assert "no image file nowhere.png" in cli("ask", "nowhere.png", QUESTION, expect=2).err
    assert (
        "one of the inputs"
        in cli("ask", shot.image, QUESTION, "--report", shot.image, expect=2).err
    )


@pytest.mark.parametrize(
    ("question", "program", "doubt"),
    [
        ("How many green cubes?", "count(filter_shape[cube](scene()))", "leaves out green"),
        ("Are all of the same size?", "exist(filter_size[small](scene()))", "leaves out size"),
        ("Count non-shiny things", "count(filter_material[rubber](scene()))", None),
        ("Are none of them red?", "exist(filter_color[red](scene()))", "negation"),
        ("Is there a dog?", "exist(scene())", "only whether there is anything"),
        ("Is it there?", "count(scene())", "yes or no"),
        ("Count", "count(union(scene(), union(scene(), scene())))", "far longer"),
        ("Are there cubes?", "exist(filter_shape[cube](scene()))", None),
    ],
)
def test_a_program_that_fits_its_question_ill_is_doubted(shipped, shot, question, program, doubt):
    parser = SimpleNamespace(parse=lambda _: [ns.ParsedQuestion(program)])
    warnings = shipped.ask(shot.image, question, parser=parser).warnings
    assert [doubt in each for each in warnings] == [True] * bool(doubt)


def test_an_empty_scene_of_another_image_is_compared_with_a_warning(cli, shot, tmp_path):
    (scene := tmp_path / "a.json").write_text('{"image_filename": "b.png", "objects": []}')
    result = cli("ask", shot.image, PROGRAM, "--scene", scene, "--report", tmp_path / "a.html")
    assert "is the scene of b.png" in result.err
    assert "first differs here" in result.out.splitlines()[0]


def test_a_misspelt_executor_is_refused(shipped, shot):
    with pytest.raises(ns.NeurosymError, match="did you mean neural"):
        shipped.ask(shot.image, PROGRAM, executor="nueral")


def test_unknown_words_are_named(cli, shot):
    result = cli("ask", shot.image, "How many small fluffy things are there?")
    assert "skipped: fluffy" in result.err


@pytest.mark.parametrize(
    ("objects", "step", "cause"),
    [
        ("scene()", 1, "objects fit, so the most prominent one was taken"),
        ("filter_size[small](filter_size[large](scene()))", 3, "one object, found none"),
    ],
)
def test_a_description_that_fits_no_object_or_several_is_named(
    cli, shot, tmp_path, objects, step, cause
):
    program = f"query_color(unique({objects}))"
    err = cli("ask", shot.image, program).err
    assert f"step {step}, unique({objects}): " in err
    assert cause in err

    questions, out = tmp_path / "q.json", tmp_path / "out.json"
    questions.write_text(json.dumps([{"image_filename": shot.image.name, "program": program}]))
    for executor in ("neural", "symbolic"):
        files = "--questions", questions, "--images", shot.image.parent, "--out", out
        cli("predict", "clevr", *files, "--executor", executor)
        assert json.loads(out.read_text())[0]["prediction"] in {o["color"] for o in shot.objects}


def test_the_first_step_that_the_true_scene_contradicts_is_marked(shipped, shot, tmp_path):
    assert shipped.ask(shot.image, QUESTION, scene=shot.scenes).first_disagreement is None
    first, *rest = shot.objects
    other = {"small": "large", "large": "small"}[first["size"]]
    (scene := tmp_path / "scene.json").write_text(
        json.dumps({"objects": [first | {"size": other}, *rest]})
    )
    answer = shipped.ask(shot.image, QUESTION, scene=scene)
    assert answer.first_disagreement == 1
    assert answer.html().count("First disagreement.") == 1
    assert (
        "executor has the small" if other == "small" else "does not have small"
    ) in answer.html()


def test_a_steps_value_can_be_replaced_and_the_rest_run(shipped, shot):
    answer = shipped.ask(shot.image, PROGRAM)
    assert answer.replace(1, {0, 1, 2}).answer == "3"
    assert answer.replace(0, set()).values[1:] == (frozenset(), "0")
    everything = answer.replace(1, answer.trace.steps[0].output)
    assert (everything.answer, everything.values[1]) == (str(len(shot.objects)), answer.values[0])
    assert answer.answer == str(shot.count(size="small")) != everything.answer

    comparison = shipped.ask(shot.image, "less_than(count(scene()), count(scene()))")
    assert [comparison.replace(1, value).answer for value in (0, "10")] == ["yes", "no"]
    for step, value in [
        (1, {99}),
        (1, 0),
        (2, "red"),
        (3, 0),
        (1, answer.trace.steps[0].output[1:]),
    ]:
        with pytest.raises(ns.NeurosymError, match="step"):
            answer.replace(step, value)


def test_a_model_on_scenes_needs_the_scene(cli, shot, tiny_run, tmp_path):
    command = "ask", shot.image, PROGRAM, "--model", tiny_run
    assert "--scene" in cli(*command, expect=2).err
    cli(*command, "--scene", shot.scenes, "--report", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text().count('class="attended"') == 3 * len(shot.objects)
    assert (
        "no question parser"
        in cli(
            "ask", shot.image, QUESTION, "--model", tiny_run, "--scene", shot.scenes, expect=2
        ).err
    )


def test_the_demo_answers_writes_a_report_and_trains_mareo(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("neurosym.cli.demo._MAREO_STEPS", 2)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/demo").mkdir(parents=True)
    result = cli("demo")
    assert result.out.count("s0 = scene()") == 3
    assert "differs" not in result.out
    assert "neurosym ask runs/demo-2/scene.png" in result.out
    assert "How many small things" in (tmp_path / "runs/demo-2/report.html").read_text()
    assert ns.load("runs/demo-2/mareo").routine
