import gzip
import json

import pytest

import neurosym as ns
from neurosym.data.examples import Sources

GQA = ns.load_language("gqa")
DOMAIN = ns.Registries().domains["gqa"]()
CUP = {"name": "cup", "x": 0, "y": 0, "w": 2, "h": 2, "attributes": ["red"], "relations": []}
GRAPH = {"width": 10, "height": 10, "objects": {"1": CUP}}


def question(*last, **changes):
    steps = [("select", "cup (1)", []), last or ("query", "color", [0])]
    semantic = [dict(zip(("operation", "argument", "dependencies"), s, strict=True)) for s in steps]
    return {"imageId": "7", "question": "Which?", "semantic": semantic, "answer": "red"} | changes


def saved(path, data):
    path.write_text(json.dumps(data))
    return path


def read(path):
    return list(DOMAIN.read(Sources(questions=path), GQA))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (None, "expected a JSON object, found None"),
        (question(semantic=None), "it has no program"),
        (question(semantic={"a": 1}), "semantic should be a list"),
        (
            question("qeury", "color", [0]),
            "step 1: 'qeury' is not a verb of GQA; did you mean query",
        ),
        (question("query", "color", [1]), "step 1: it reads its own output"),
        (question("query", "color", ["x"]), "step 1: dependencies: expected a whole number"),
        (question("and", "", [0, 0]), "step 1: and takes Bool, but input 1 of 2 is Objects"),
        (question("relate", "cup,on (1)", [0]), "step 1: expected name,relation,s"),
        (question("choose color", "red", [0]), "step 1: expected two options"),
        (question("filter color", "", [0]), "step 1: the Attribute of filter is empty"),
        (question(semantic=None, semanticStr="select cup"), "found the end of the program"),
        (question(isBalanced="maybe"), "isBalanced: expected true or false"),
        (question(imageId=None), "it has no imageId"),
        (question(imageId="8"), "has no scene for 8"),
        (question(imageId="9"), "(9): object 1: it is on object '5', which the scene lacks"),
    ],
)
def test_a_bad_record_fails_alone(cli, tmp_path, record, cause):
    stray = CUP | {"relations": [{"name": "on", "object": "5"}]}
    scenes = saved(tmp_path / "graphs.json", {"9": {"objects": {"1": stray}}, "7": GRAPH})
    questions = saved(tmp_path / "q.json", {"007": record, "008": question()})
    flags = "--questions", questions, "--scenes", scenes, "--out", tmp_path / "out.json"
    cli("solve", "--language", "gqa", *flags, expect=1)
    bad, good = json.loads((tmp_path / "out.json").read_text())
    assert good == {"questionId": "008", "prediction": "red"}
    assert (bad["questionId"], bad["prediction"]) == ("007", None)
    assert bad["error"].startswith(f"{questions}, question 007")
    assert cause in bad["error"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["7", "Which?"], "question 0: expected a row of image id"),
        (["7", "", ["select(cup)", "exist([0]"], "a", "no"], "question a, step 1: expected ')'"),
        (["7", "", ["selcet(cup)"], "a", "no"], "question a, step 0: selcet is not a GQA"),
        (["7", "", [], [["select"]], [], "a", "no"], "question a, step 0: expected 8 slots"),
        (["7", "", [], [], [[[3, 0]]], "a", "no"], "question a: expected [step, its input]"),
        ({"img_id": "7", "question_id": "a", "sent": "Which?"}, "question a: it has no program"),
    ],
)
def test_a_bad_row_fails_alone(cli, tmp_path, row, cause):
    file = saved(tmp_path / "x_base.json", [row, ["7", "", ["select(cup)"], "b", "no"]])
    out = cli("check", file, "--language", "gqa", expect=1).out
    assert f"{file}, {cause}" in out
    assert out.endswith("1 valid, 1 invalid\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"1": question(), "2": question()})[:-9], "the JSON is cut short"),
        (json.dumps({"7": GRAPH}), "found the keys ['7']"),
        ("[]", "holds no questions"),
    ],
)
def test_an_unusable_file_is_named(cli, tmp_path, text, cause):
    (tmp_path / "q.json").write_text(text)
    error = cli("check", tmp_path / "q.json", "--language", "gqa", expect=2).err
    assert f"{tmp_path / 'q.json'}: " in error
    assert cause in error


def test_other_layouts_read_alike(tmp_path):
    table, listed = {"01": question()}, question(questionId="01")
    shouted = {key.upper(): value for key, value in question(answer=" Red ", imageId=7).items()}
    layouts = [{"questions": table}, [listed], {"info": {}, "questions": [listed]}, {"01": shouted}]
    contents = [json.dumps(data).encode() for data in (table, listed, *layouts)]
    contents += [gzip.compress(contents[0]), json.dumps(table, indent=1).encode("utf-16")]
    for content in contents:
        (tmp_path / "q.json").write_bytes(content)
        (example,) = read(tmp_path / "q.json")
        assert (example.id, example.subject, example.answer) == ("01", "7", "red")
        assert str(example.program) == "s0 = select[cup](); s1 = query[color](s0)"


def test_metrics_count_balanced_questions(tmp_path):
    def typed(structural, semantic, **changes):
        return question(types={"structural": structural, "semantic": semantic}, **changes)

    colors = {"global": "color"}
    records = {
        "a": typed("query", "attr", groups=colors, entailed=["a", "c", "e"]),
        "b": typed("query", "rel", groups=colors, answer="blue", entailed=["a"]),
        "c": typed("choose", "attr"),
        "d": typed("verify", "attr") | {"semantic": None},
        "e": typed("query", "attr", isBalanced=False, groups=colors, answer="blue"),
    }

    def scores(records):
        return DOMAIN.score(
            ns.Prediction(example=each, error=each.error)
            if isinstance(each, ns.Invalid)
            else ns.Prediction(example=each, answer="red")
            for each in read(saved(tmp_path / "q.json", records))
        ).to_json()

    result = scores(records)
    assert (result["correct"], result["total"], result["errors"]) == (2, 4, 1)
    assert {name: (row["correct"], row["total"]) for name, row in result["by_type"].items()} == {
        "open": (1, 2),
        "binary": (1, 2),
        "structural/query": (1, 2),
        "structural/choose": (1, 1),
        "structural/verify": (0, 1),
        "semantic/attr": (2, 3),
        "semantic/rel": (0, 1),
    }
    assert result["consistency"] == 0.5
    assert result["distribution"] == pytest.approx(0.02)  # one red too many, one blue too few
    records["b"]["groups"] = {"global": ""}  # a group of its own, in which blue was never said
    assert scores(records)["distribution"] == pytest.approx(0.005)
    del records["e"]
    assert "consistency" not in scores(records)
