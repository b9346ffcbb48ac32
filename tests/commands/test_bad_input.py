"""Each fault names the file, the record and the cause, and loses nothing."""

import json
import shutil

import pytest

SCENE = {"function": "scene", "inputs": []}


def then(function, *inputs):
    return {"program": [SCENE, {"function": function, "inputs": list(inputs)}]}


BAD_RECORDS = {
    "step 1: cout is not a CLEVR operation; did you mean count?": then("cout", 0),
    "step 1: query_size takes Object, but its input is ObjectSet": then("query_size", 0),
    "step 1: count takes 1 input (ObjectSet), but is given 2": then("count", 0, 0),
    "step 1: it reads its own output, a cycle": then("count", 1),
    "step 1: it reads step 2, a forward reference": then("count", 2),
    "step 1: it reads step -1": then("count", -1),
    "step 1: inputs: expected a whole number, found 0.5": then("count", 0.5),
    "the program has no steps": {"program": [], "question": None},
    "it has no program": {"program": None},
    "has no scene for other.png": {"image_filename": "other.png"},
}


@pytest.fixture
def broken(dataset, tmp_path):
    """The dataset, with one bad record after another from question 1 on."""
    questions = dataset.records("questions")
    for question, change in zip(questions[1:], BAD_RECORDS.values(), strict=False):
        question.update(change)
    return dataset.changed(tmp_path, questions=questions)


@pytest.mark.parametrize("command", ["solve", "predict"])
def test_a_bad_record_fails_alone(cli, broken, tiny_run, tmp_path, command):
    model = [tiny_run] if command == "predict" else []
    cli(command, *model, *broken.flags, "--out", tmp_path / "out.json", expect=1)
    first, *rest = json.loads((tmp_path / "out.json").read_text())
    for index, (record, cause) in enumerate(zip(rest, BAD_RECORDS, strict=False), 1):
        assert record["prediction"] is None
        assert record["error"].startswith(f"{broken.questions}, question {index}")
        assert cause in record["error"]
    assert all(each["prediction"] for each in [first, *rest[len(BAD_RECORDS) :]])


def test_bad_records_count_as_wrong(cli, broken, tiny_run):
    result = cli("evaluate", tiny_run, *broken.flags, "--json", expect=1)
    (scores,) = json.loads(result.out)["files"].values()
    assert (scores["errors"], scores["total"]) == (10, len(broken.records("questions")))


def test_check_lists_the_bad_programs(cli, broken):
    lines = cli("check", broken.questions, expect=1).out.splitlines()
    assert lines[-1] == f"{len(broken.records('questions')) - 9} valid, 9 invalid"


def test_check_names_the_line_of_a_text_file(cli, tmp_path):
    (tmp_path / "p.txt").write_text("# two\ncount(scene())\n\n[bold]count(\n")
    out = cli("check", tmp_path / "p.txt", expect=1).out
    assert "p.txt, line 4: expected" in out
    assert "[bold]count(" in out
    assert out.endswith("1 valid, 1 invalid\n")


def test_train_refuses_bad_records_unless_told_to_skip(cli, broken, tiny_flags, tmp_path):
    command = ("train", "clevr-objects", *broken.flags, *tiny_flags, "--out", tmp_path / "run")
    error = cli(*command, expect=2).err
    assert "question 1, step 1: cout" in error
    assert "--skip-invalid" in error
    assert not (tmp_path / "run").exists()
    assert "skipping 10 of" in cli(*command, "--skip-invalid").err


def test_a_program_without_a_value_names_the_step(cli, dataset, tmp_path):
    question = {"image_index": 0, "program": "query_size(unique(scene()))"}
    changed = dataset.changed(tmp_path, questions=[question])
    error = cli("solve", *changed.flags, "--out", tmp_path / "out.json", expect=1).err
    assert "question 0, step 1 (unique): expected exactly one object, found" in error


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda s: s["objects"][1].update(color="grey"), "object 1: 'grey' is not a color"),
        (lambda s: s["objects"][0].update({"3d_coords": [1e30, 0, 0]}), "not finite"),
        (lambda s: s["relationships"]["left"].pop(), "relationships.left has"),
        (lambda s: s["objects"][0].pop("3d_coords"), "object 0 of its scene has no 3d_coords"),
        (lambda s: s.update(objects=s["objects"] * 4, relationships=None), "only 10 slots"),
    ],
)
def test_a_bad_scene_fails_only_its_questions(cli, dataset, tiny_run, tmp_path, spoil, cause):
    scenes = dataset.records("scenes")
    spoil(scenes[2])
    changed = dataset.changed(tmp_path, scenes=scenes)
    cli("predict", tiny_run, *changed.flags, "--out", tmp_path / "out.json", expect=1)
    records = json.loads((tmp_path / "out.json").read_text())
    failed = [cause in each.get("error", "") for each in records]
    assert failed == [each["image_index"] == 2 for each in dataset.records("questions")]


@pytest.mark.parametrize("name", ["questions", "scenes"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "the JSON is cut short after"),
        (lambda data: data.replace(b"},\n{", b"}\n{", 1), "not valid after 1 whole record"),
        (lambda data: b" \n", "the file is empty"),
        (lambda data: b"[]", "the file holds no"),
        (lambda data: b'{"info": 1}', "list, found the keys ['info']"),
        (lambda data: b"a,b\n1,2", "expected JSON"),
        (lambda data: b'["\xe9"]', "not UTF-8"),
        (lambda data: b"\x1f\x8b\x08", "compressed data is cut short"),
    ],
)
def test_an_unusable_file_keeps_the_old_output(cli, dataset, tmp_path, name, spoil, cause):
    bad, out = tmp_path / "bad.json", tmp_path / "out.json"
    bad.write_bytes(spoil(getattr(dataset, name).read_bytes()))
    out.write_text("earlier")
    error = cli("solve", *dataset._replace(**{name: bad}).flags, "--out", out, expect=2).err
    assert error.startswith(f"error: {bad}: ")
    assert cause in error
    assert out.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [bad, out]


def flip_a_bit(data):
    return data[:-5] + bytes([data[-5] ^ 1]) + data[-4:]


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("network.safetensors", lambda data: data[:100], "corrupt or cut short"),
        ("network.safetensors", flip_a_bit, "corrupt or cut short"),
        ("checkpoint.json", lambda data: data[:100], "not valid JSON"),
        ("checkpoint.json", lambda data: b"[]", "no format_version"),
        ("checkpoint.json", lambda data: data.replace(b'version": ', b'version": 9'), "upgrade"),
        ("checkpoint.json", lambda data: data.replace(b'"width": 16', b'"width": 8'), "do not fit"),
        (
            "checkpoint.json",
            lambda data: data.replace(b'"transformer"', b'"x.py"'),
            "no module kind",
        ),
        ("run.json", lambda data: b"", "the file is empty"),
    ],
)
def test_a_corrupt_checkpoint(cli, dataset, tiny_run, tmp_path, file, spoil, cause):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    for path in run.rglob(file):
        path.write_bytes(spoil(path.read_bytes()))
    error = cli("evaluate", run, *dataset.flags, expect=2).err
    assert file in error
    assert cause in error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("step = 3", "unknown key 'step'; did you mean steps?"),
        ("steps = 3.7", "steps: expected a whole number, found 3.7"),
        ("steps = 0", "steps must be at least 1, not 0"),
        ('skip_invalid = "maybe"', "skip_invalid: expected true or false"),
        ('supervision = "all"', "expected one of answer, objects"),
        ("settings = 3", "settings: expected a table"),
        ('extends = "clevr-object"', "did you mean clevr-objects?"),
    ],
)
def test_a_bad_config(cli, tmp_path, line, cause):
    (tmp_path / "c.toml").write_text(line)
    error = cli("train", tmp_path / "c.toml", "--out", tmp_path / "run", expect=2).err
    assert "c.toml" in error
    assert cause in error


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--steps 0", "steps"),
        ("--stepz 3", "stepz"),
        ("--settings widht=3", "did you mean width?"),
        ("--settings width=0", "width"),
        ("--settings width=30 heads=4", "multiple of heads"),
        ("--structure heap", "expected one of last, stack, tree"),
        ("--device cuda:99", "not available"),
        ("--task cogent-c", "not a CLEVR task"),
        ("--freeze nothing", "matches no weight"),
        ("--encoder cnn", "--images"),
        ("--data nowhere", "CLEVR_train_questions.json"),
    ],
)
def test_a_bad_flag_leaves_no_run(cli, tiny_flags, tmp_path, flags, cause):
    out = tmp_path / "run"
    assert (
        cause in cli("train", "clevr-demo", "--out", out, *tiny_flags, *flags.split(), expect=2).err
    )
    assert not out.exists()


def test_nothing_is_overwritten(cli, dataset, tiny_run):
    before = dataset.questions.read_bytes(), (tiny_run / "run.json").read_bytes()
    assert "--resume" in cli("train", "clevr-demo", "--out", tiny_run, expect=2).err
    assert "exists" in cli("generate", "clevr", "--out", dataset.questions.parent, expect=2).err
    assert "inputs" in cli("solve", *dataset.flags, "--out", dataset.questions, expect=2).err
    assert before == (dataset.questions.read_bytes(), (tiny_run / "run.json").read_bytes())


def test_predictions_do_not_replace_a_models_files(cli, dataset, tiny_run):
    cli("predict", tiny_run, *dataset.flags, "--out", tiny_run / "run.json", expect=2)
    assert "best" in json.loads((tiny_run / "run.json").read_text())


def test_a_broken_line_of_json_lines_fails_alone(cli, dataset, tmp_path):
    lines = [json.dumps(each) for each in dataset.records("questions")[:3]]
    (tmp_path / "q.jsonl").write_text("\n".join([lines[0], lines[1][:-9], lines[2]]))
    out = cli("check", tmp_path / "q.jsonl", expect=1).out
    assert "question 1: line 2 is not valid JSON" in out
    assert out.endswith("2 valid, 1 invalid\n")
