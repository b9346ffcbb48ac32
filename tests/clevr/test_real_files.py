"""The executor and the readers against the output of CLEVR's and CLOSURE's own generators."""

import json

import pytest

import neurosym as ns
from neurosym.data.examples import Sources

CLOSURE = "and_mat_spa compare_mat compare_mat_spa embed_mat_spa embed_spa_mat or_mat or_mat_spa"
FILES = [
    ("clevr/val_questions.json", "clevr/val_scenes.json"),
    ("clevr/image_questions.json", "clevr/image_scenes.json"),
    *[(f"closure/{name}.json", "clevr/val_scenes.json") for name in CLOSURE.split()],
]


@pytest.mark.parametrize(("questions", "scenes"), FILES)
def test_solve_gives_every_answer(cli, shared, tmp_path, questions, scenes):
    out = tmp_path / "out.json"
    cli("solve", "--questions", shared / questions, "--scenes", shared / scenes, "--out", out)
    expected = [
        {
            "questionId": str(each["question_index"]),
            "prediction": {"True": "yes", "False": "no"}.get(
                str(each["answer"]), str(each["answer"])
            ),
        }
        for each in json.loads((shared / questions).read_text())["questions"]
    ]
    assert json.loads(out.read_text()) == expected


def test_every_step_has_its_recorded_value(shared, clevr):
    questions, scenes = (shared / name for name in FILES[1])
    domain = ns.Registries().domains["clevr"]()
    examples = domain.read(Sources(questions=questions, scenes=scenes), clevr)
    records = json.loads(questions.read_text())["questions"]
    for example, record in zip(examples, records, strict=True):
        values = ns.execute(example.program, domain.semantics, example.scene)
        listed = [sorted(each) if isinstance(each, frozenset) else each for each in values]
        assert listed == [step["_output"] for step in record["program"]]


def test_relationships_follow_from_positions_as_in_the_release(shared):
    domain = ns.Registries().domains["clevr"]()
    for record in json.loads((shared / "clevr/val_scenes.json").read_text())["scenes"]:
        derived = domain.read_scene({**record, "relationships": None})
        rows = {name: list(each) for name, each in derived.relationships.items()}
        assert rows == domain.read_scene(record).relationships


def test_check_accepts_a_compressed_file(cli, shared):
    assert (
        cli("check", shared / "clevr/text_and_programs.json.gz").out == "15000 valid, 0 invalid\n"
    )
