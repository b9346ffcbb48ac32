import itertools
import json
import math
from collections import Counter, defaultdict

import pytest

import neurosym as ns
from neurosym.cli.main import main

# Each test's skeleton, with filters, `unique` and attributes left out.
CLOSURE = {
    "embed_spa_mat": "exist(same(relate(scene())))",
    "embed_mat_spa": "exist(relate(same(scene())))",
    "compare_mat": "equal(query(same(scene())),query(scene()))",
    "compare_mat_spa": "equal(query(same(scene())),query(relate(scene())))",
    "and_mat_spa": "query(intersect(same(scene()),relate(scene())))",
    "or_mat": "count(union(scene(),same(scene())))",
    "or_mat_spa": "count(union(relate(scene()),same(scene())))",
}


def skeleton(steps, index=-1):
    verb = steps[index]["function"].split("_")[0]
    inputs = ",".join(skeleton(steps, each) for each in steps[index]["inputs"])
    return inputs if verb in ("filter", "unique") else f"{verb}({inputs})"


def generate(folder, *flags):
    assert main(["generate", "clevr", "--out", str(folder), *flags]) == 0
    return [json.loads((folder / f"{n}.json").read_text())[n] for n in ("questions", "scenes")]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("clevr"), "--count", "400")


def has_closure_composition(program):
    names = [step.operation for step in program.steps]
    merges = any(len(step.inputs) > 1 for step in program.steps)
    return any(name.startswith("same_") for name in names) and (merges or "relate" in names)


@pytest.mark.parametrize("preset", ["clevr-objects", "clevr-answers"])
def test_no_training_program_has_a_closure_composition(clevr, preset):
    config = ns.load_config(preset)
    assert (config.task, config.questions, config.data) == (None, None, None)
    make = ns.Registries().domains["clevr"]
    domain = make(**config.domain_settings)
    stream = domain.curriculum(clevr, 0, 30) if config.curriculum else domain.stream(clevr, 0)
    examples = [each for step in range(30) for each in stream(step, 48)]
    examples += domain.generate(clevr, "validation", config.seed, 500)
    assert not any(has_closure_composition(each.program) for each in examples)
    assert {s.operation for each in examples for s in each.program.steps} == {
        *clevr.schema.operations
    }
    held_out = make(task="closure").generate(clevr, "test", 0, 100)
    assert all(has_closure_composition(each.program) for each in held_out)


def test_each_step_has_fresh_examples_that_follow_from_the_seed(clevr):
    def programs(seed, step):
        stream = ns.Registries().domains["clevr"]().stream(clevr, seed)
        return [each.program for each in stream(step, 8)]

    assert programs(0, 5) == programs(0, 5)
    assert programs(0, 6) != programs(0, 5) != programs(1, 5)


def test_scenes_keep_clevrs_rules(generated):
    assert {len(scene["objects"]) for scene in generated[1]} == set(range(3, 11))
    for scene in generated[1]:
        positions = [each["3d_coords"] for each in scene["objects"]]
        for each, (x, y, z) in zip(scene["objects"], positions, strict=True):
            assert max(abs(x), abs(y)) <= 3
            assert z == {"small": 0.35, "large": 0.7}[each["size"]]
        for (i, a), (j, b) in itertools.permutations(enumerate(positions), 2):
            assert math.dist(a[:2], b[:2]) - a[2] - b[2] >= 0.25
            for name, (dx, dy, _) in scene["directions"].items():
                offset = (b[0] - a[0]) * dx + (b[1] - a[1]) * dy
                assert abs(offset) >= 0.4
                assert (j in scene["relationships"][name][i]) == (offset > 0.2)


def test_pixel_coordinates_are_near_the_real_cameras(shared):
    from neurosym.domains.clevr.camera import Camera

    project = Camera().project
    scenes = json.loads((shared / "clevr/val_scenes.json").read_text())["scenes"]
    objects = [each for scene in scenes for each in scene["objects"]]
    errors = [math.dist(project(o["3d_coords"])[:2], o["pixel_coords"][:2]) for o in objects]
    assert sum(errors) / len(errors) < 25  # the real camera is jittered


def test_the_nine_families_are_as_frequent_as_in_clevr_and_balanced(generated):
    families = Counter(each["family"] for each in generated[0])
    assert len(families) == 9
    for family, templates in {"same_relate": 28, "comparison": 16, "single_and": 5}.items():
        assert families[family] / families.total() == pytest.approx(templates / 90, abs=0.025)
    answers = defaultdict(Counter)
    for each in generated[0]:
        answers[each["family"], each["program"][-1]["function"]][each["answer"]] += 1
    for counts in answers.values():
        fair = 1 / min(len(counts), 4)
        assert len(counts) > 1
        assert max(counts.values()) / counts.total() < fair + 1.5 / counts.total() ** 0.5


def test_generated_answers_are_the_executors(cli, dataset, tmp_path):
    cli("solve", *dataset.flags, "--out", tmp_path / "out.json")
    solved = [each["prediction"] for each in json.loads((tmp_path / "out.json").read_text())]
    assert solved == [each["answer"] for each in dataset.records("questions")]


def test_no_relate_can_be_dropped(clevr, generated):
    """A yes or no cannot always flip, so there it is what is compared that must change."""
    domain = ns.Registries().domains["clevr"]()

    def evidence(steps, scene):
        program = domain.read_program({"program": steps}, clevr)
        values = ns.execute(program, domain.semantics, scene)
        return [values[i] for i in (steps[-1]["inputs"] if program.result_type == "Bool" else [-1])]

    dropped = 0
    for question in generated[0][:600]:
        steps, scene = question["program"], domain.read_scene(generated[1][question["image_index"]])
        for index in [i for i, step in enumerate(steps) if step["function"] == "relate"]:
            dropped += 1
            try:
                without = evidence(
                    [*steps[:index], {"function": "scene"}, *steps[index + 1 :]], scene
                )
            except ns.ExecutionError:
                continue
            assert without != evidence(steps, scene)
    assert dropped > 300


@pytest.mark.parametrize("test", CLOSURE)
def test_each_closure_test_has_the_published_composition(tmp_path, test):
    questions, _ = generate(tmp_path, "--task", test, "--count", "5")
    assert {skeleton(each["program"]) for each in questions} == {CLOSURE[test]}


def test_cogent_swaps_the_colours_of_cubes_and_cylinders(tmp_path):
    dull, bright = {"gray", "blue", "brown", "yellow"}, {"red", "green", "purple", "cyan"}
    for task, cubes, cylinders in (("cogent-a", dull, bright), ("cogent-b", bright, dull)):
        colours = defaultdict(set)
        for scene in generate(tmp_path / task, "--task", task, "--count", "30")[1]:
            for each in scene["objects"]:
                colours[each["shape"]].add(each["color"])
        assert colours == {"cube": cubes, "cylinder": cylinders, "sphere": dull | bright}


def test_a_questions_text_names_its_arguments_and_tells_its_program_apart(generated):
    synonyms = {"big": "large", "tiny": "small", "shiny": "metal", "matte": "rubber"}
    synonyms |= {"block": "cube", "ball": "sphere"}
    meanings = defaultdict(set)
    for each in generated[0]:
        words = [word.removesuffix("s") for word in each["question"].lower()[:-1].split()]
        arguments = Counter(value for step in each["program"] for value in step["value_inputs"])
        assert arguments <= Counter(synonyms.get(word, word) for word in words)
        meanings[each["question"]].add(json.dumps(each["program"]))
    assert {len(programs) for programs in meanings.values()} == {1}
