"""The published scores, on the even-numbered real images."""

import json
from pathlib import Path

import pytest

import neurosym as ns


@pytest.mark.parametrize(("executor", "from_text"), [("neural", True), ("symbolic", False)])
def test_it_answers_about_real_images(shipped, shared, executor, from_text):
    files = shared / "clevr/image_questions.json"
    examples = shipped.read(files, images=shared / "clevr/images", from_text=from_text)
    even = [each for each in examples if int(each.image.stem[-1]) % 2 == 0]
    assert shipped.evaluate(even, executor=executor).accuracy >= 0.95


def test_its_programs_give_the_right_answers(cli, shared, tmp_path):
    questions, parsed, out = (
        shared / "clevr/val_questions.json",
        tmp_path / "q.json",
        tmp_path / "a.json",
    )
    records = json.loads(questions.read_text())["questions"][::5]
    (tmp_path / "some.json").write_text(json.dumps(records))
    cli("parse", "clevr", "--questions", tmp_path / "some.json", "--out", parsed)
    cli(
        "solve",
        "--questions",
        parsed,
        "--scenes",
        shared / "clevr/val_scenes.json",
        "--out",
        out,
        expect=None,
    )
    pairs = zip(records, json.loads(out.read_text()), strict=True)
    assert sum(true["answer"] == ours["prediction"] for true, ours in pairs) >= 0.99 * len(records)


def test_it_is_small_and_saves_as_it_loads(shipped, tmp_path):
    folder = ns.Registries().models["clevr"]
    assert sum(each.stat().st_size for each in folder.iterdir()) < 12e6
    shipped.save(tmp_path / "copy")
    for each in folder.glob("*.safetensors"):
        assert (tmp_path / "copy" / each.name).read_bytes() == each.read_bytes()


def test_a_run_of_the_same_name_comes_first_but_another_folder_does_not(
    tiny_run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("clevr").mkdir()
    assert ns.load("clevr").parser
    ns.load(tiny_run).save("clevr")
    assert not ns.load("clevr").parser
