"""The language for people's own questions, and the programs that were written for those."""

import json
from pathlib import Path
from random import Random

import pytest

import neurosym as ns

HUMANS = ns.load_language("clevr-humans")
DOMAIN = ns.Registries().domains["clevr-humans"]()
LABELS = Path(__file__).parents[2] / "programs/clevr/humans-labels.jsonl"
CUBES, BALLS = "filter_shape[cube](scene())", "filter_shape[sphere](scene())"
BLUE = "filter_color[blue](scene())"


def placed(description, right, behind):
    thing = dict(zip(("size", "color", "material", "shape"), description.split(), strict=True))
    x, y = 0.6563 * right - 0.7545 * behind, 0.7545 * right + 0.6563 * behind
    return thing | {"3d_coords": [x, y, 0.7 if thing["size"] == "large" else 0.35]}


OBJECTS = [
    placed("large red metal cube", -3, -2),
    placed("large red rubber cube", 3, 1),
    placed("small blue metal sphere", 0, -0.5),
    placed("small red metal sphere", -3.5, -0.8),  # half behind the first cube
    placed("small green rubber cylinder", 0, 4),
]


@pytest.mark.parametrize(
    ("program", "value"),
    [
        ("extreme[left](scene())", {3}),
        ("extreme[behind](scene())", {4}),
        (f"extreme[large]({CUBES})", {0}),  # the nearer one looks larger
        (f"extreme[small]({CUBES})", {1}),
        ("extreme[middle](scene())", {2}),
        ("extreme[hidden](scene())", {3}),
        ("extreme[isolated](scene())", {4}),
        ("extreme[left](filter_color[cyan](scene()))", set()),
        ("filter_place[front](scene())", {0, 2, 3}),
        ("filter_place[hidden](scene())", {3}),
        (f"relate[near](unique(extreme[left]({CUBES})))", {3}),
        (f"relate[larger](unique({BLUE}))", {0, 1}),
        (f"relate[smaller](unique({BLUE}))", set()),
        (f"nearest({BALLS}, extreme[left]({CUBES}))", {3}),
        (f"farthest(scene(), {BLUE})", {4}),
        (f"between(scene(), {CUBES})", {2}),
        (f"between(scene(), {BLUE})", set()),
        (f"exclude(scene(), {CUBES})", {2, 3, 4}),
        ("commonest[color](scene())", {0, 1, 3}),
        ("commonest[shape](scene())", {0, 1, 2, 3}),
        ("rarest[shape](scene())", {4}),
        ("repeated[color_material](scene())", {0, 3}),
        ("repeated[all](scene())", set()),
        ("occurring[size, 2](scene())", {0, 1}),
        ("count_distinct[color](scene())", 3),
        (f"difference(count({CUBES}), number[5]())", 3),
        (f"is_in(unique({BLUE}), {BALLS})", True),
        (f"all_in({BALLS}, {BLUE})", False),
        (f"and(exist({BLUE}), not(exist({CUBES})))", False),
        (f"or(exist({BLUE}), not(exist({CUBES})))", True),
    ],
)
def test_each_operation_means_what_a_person_would(program, value):
    scene = DOMAIN.read_scene({"objects": OBJECTS})
    assert ns.execute(HUMANS.parse(program), DOMAIN.semantics, scene)[-1] == value


def test_a_loose_description_gets_the_object_that_is_meant_and_a_warning(cli, tmp_path):
    programs = [
        f"query_material(unique({CUBES}))",
        f"query_color(unique(filter_size[small](relate[left](unique(extreme[right]({CUBES}))))))",
        f"query_shape(unique({BLUE}))",
    ]
    files = {
        "questions": [{"image_index": 0, "program": each} for each in programs],
        "scenes": [{"image_index": 0, "objects": OBJECTS}],
    }
    for name, records in files.items():
        (tmp_path / name).write_text(json.dumps({name: records}))
    flags = [each for name in files for each in (f"--{name}", tmp_path / name)]
    cli("solve", *flags, "--language", "clevr-humans", "--out", tmp_path / "out.json")
    prominent, nearest, exact = json.loads((tmp_path / "out.json").read_text())
    assert [each["prediction"] for each in (prominent, nearest)] == ["metal", "blue"]
    assert "2 objects fit, so the most prominent one was taken" in prominent["warnings"][0]
    assert "3 objects fit, so the nearest one was taken" in nearest["warnings"][0]
    assert "warnings" not in exact


@pytest.mark.parametrize("task", ["clevr", "closure"])
def test_clevrs_own_programs_keep_their_answers(clevr, task):
    strict = ns.Registries().domains["clevr"](task=task)
    for each in strict.generate(clevr, "test", 0, 100):
        program = HUMANS.parse(str(each.program))
        values = ns.execute(program, DOMAIN.semantics, each.scene)
        assert values == ns.execute(each.program, strict.semantics, each.scene)


def test_the_labelled_programs_run_or_else_say_why():
    scenes = [each.scene for each in DOMAIN.generate(HUMANS, "test", 0, 100)]
    lines, rng, answered = LABELS.read_text().splitlines(), Random(0), 0
    for line in rng.sample(lines, 500):
        program = HUMANS.parse(json.loads(line)["program"])
        value = ns.execute(program, {**DOMAIN.semantics, **DOMAIN.guesses}, rng.choice(scenes))[-1]
        spelt = ("no", "yes")[value] if isinstance(value, bool) else str(value)
        answered += spelt in HUMANS.schema.types[program.result_type].values
    assert answered == 500


def test_generated_questions_use_every_operation_and_can_be_put_in_other_words():
    examples = DOMAIN.generate(HUMANS, "test", 0, 1500)
    used = {step.operation for each in examples for step in each.program.steps}
    assert used == set(HUMANS.schema.operations)
    assert all(DOMAIN.paraphrase(each.program).endswith("?") for each in examples)


def test_worded_questions_have_their_filters_in_clevrs_order():
    order = [f"filter_{name}" for name in ("size", "color", "material", "shape")]
    for each in DOMAIN.worded_questions(HUMANS, [], 0, 300):
        steps = each.program.steps
        pairs = [(steps[s.inputs[0].step].operation, s.operation) for s in steps if s.inputs]
        assert all(order.index(a) <= order.index(b) for a, b in pairs if {a, b} <= {*order})


@pytest.mark.parametrize(
    ("program", "english"),
    [
        (f"count(filter_color[red]({CUBES}))", "How many red cubes are there?"),
        (f"query_color(unique(extreme[large]({BALLS})))", "What color is the largest sphere?"),
        (f"all_in({BALLS}, {BLUE})", "Are all the spheres among the blue things?"),
        (
            f"query_size(unique(between(scene(), union({CUBES}, {BALLS}))))",
            "What size is the thing between the cubes and the spheres?",
        ),
    ],
)
def test_a_program_is_told_in_plain_english(program, english):
    assert DOMAIN.paraphrase(HUMANS.parse(program)) == english


def parser_stream(tmp_path, labels):
    texts = ["Is there a BLUE cylinder", "Which way does the wind blow?"]
    (tmp_path / "texts.json").write_text(json.dumps([{"question": each} for each in texts]))
    (tmp_path / "labels.jsonl").write_text(labels)
    files = {"more_questions": tmp_path / "texts.json", "labels": tmp_path / "labels.jsonl"}
    task = ns.Registries().tasks["programs"](**{name: str(each) for name, each in files.items()})
    model = ns.load("clevr", device="cpu")
    return task.stream(model, model.domain.generate(model.language, "train", 0, 1), 0)


def test_a_parser_learns_from_texts_whose_programs_are_in_another_file(clevr, tmp_path):
    program = "exist(filter_shape[cylinder](filter_color[blue](scene())))"
    (label,) = (line for line in LABELS.read_text().splitlines() if f'"{program}"' in line)
    drawn = {each.question: each.program for each in parser_stream(tmp_path, label)(0, 8)}
    assert drawn["Is there a BLUE cylinder"] == clevr.parse(program)
    assert "Which way does the wind blow?" not in drawn


def test_a_bad_label_is_named(tmp_path):
    with pytest.raises(ns.NeurosymError, match=r"labels\.jsonl, label 0: .*cuont"):
        parser_stream(tmp_path, '{"program": "cuont(scene())", "questions": []}')


def test_the_presets_train_a_network_and_then_a_parser_for_it(cli, tiny_flags, tmp_path):
    (tmp_path / "q.json").write_text(
        json.dumps([{"question": "any?", "program": "exist(scene())"}])
    )
    cli("train", "clevr-humans", *tiny_flags, "--out", tmp_path / "tmn")
    cli(
        *["train", "clevr-humans-parser", "--init-from", tmp_path / "tmn", "--steps", 2],
        *["--questions", tmp_path / "q.json", "--supervision-settings", "worded=200"],
        *["--parser-settings", "width=8", "--out", tmp_path / "whole"],
    )
    (parsed,) = ns.load(tmp_path / "whole").parser.parse(["Is the largest ball shiny?"])
    assert (parsed.program.steps[0].operation, parsed.unknown_words) == ("scene", ())
