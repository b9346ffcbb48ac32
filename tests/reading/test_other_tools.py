"""What other tools write gives the answers of the dataset's own files."""

import base64
import json
import re

import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

import neurosym as ns

COLORS = ["gray", "blue", "brown", "yellow", "red", "green", "purple", "cyan"]
CLASSES = {"color": COLORS, "shape": ["cube", "sphere", "cylinder"], "size": ["small", "large"]}


def parallel(records):
    return {key: [each[key] for each in records] for key in records[0]}


def tokens(steps, postfix=False, index=-1):
    step = steps[index]
    own = [step["function"] + "".join(f"[{each}]" for each in step["value_inputs"])]
    inputs = [token for each in step["inputs"] for token in tokens(steps, postfix, each)]
    return inputs + own if postfix else own + inputs


PROGRAMS = {
    "prefix tokens": tokens,
    "postfix text": lambda steps: " ".join(tokens(steps, postfix=True)),
    "padded tokens": lambda steps: ["<START>", *tokens(steps), "<END>", "count", "<NULL>"],
    "parallel lists": parallel,
    "JSON text": json.dumps,
    "Python text": repr,
}


@pytest.mark.parametrize("form", PROGRAMS)
def test_programs(solved, dataset, form):
    rows = [{**e, "program": PROGRAMS[form](e["program"])} for e in dataset.records("questions")]
    assert solved(rows, dataset.scenes) == solved(*dataset)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("count filter_color[red]", "in prefix order, filter_color lacks an input"),
        ("scene union", "in postfix order, union lacks an input"),
        ("count scene scene", "2 programs, not one"),
        ("count filter_colour[red] scene", "did you mean filter_color?"),
        ([{"op": "scene", "inputs": []}], "NS-CL"),
        ({"function": ["scene", "count"], "inputs": [[]]}, "equally long"),
    ],
)
def test_a_program_that_cannot_be_read(solved, dataset, program, cause):
    assert cause in solved([{"image_index": 0, "program": program}], dataset.scenes, expect=1)[0]


def test_ask_takes_tokens_for_a_program(cli, dataset):
    scene = dataset.records("scenes")[0]
    image = dataset.scenes.with_name("images") / scene["image_filename"]
    result = cli("ask", image, "count scene")
    assert "read as" not in result.out
    assert result.out.endswith(f"\n{len(scene['objects'])}\n")
    assert "did you mean" in cli("ask", image, "count filter_colour[red] scene", expect=2).err


def test_a_folder_of_scenes_in_which_one_is_broken(solved, dataset, tmp_path):
    (folder := tmp_path / "scenes").mkdir()
    for index, scene in enumerate(dataset.records("scenes")):
        (folder / f"{index}.json").write_text(json.dumps(scene, indent=2))
    assert solved(dataset.questions, folder) == (right := solved(*dataset))
    (folder / "0.json").write_text("{")
    answers = solved(dataset.questions, folder, expect=1)
    assert "0.json" in answers[0]
    assert answers[10:] == right[10:]


def test_positions_as_seen_from_the_camera(solved, dataset):
    def seen(scene, each):
        axes = (scene["directions"][name] for name in ("right", "front"))
        place = [sum(a * b for a, b in zip(each["3d_coords"], axis, strict=True)) for axis in axes]
        return {**each, "3d_coords": None, "position": [*place, 0.35]}

    scenes = [
        {"image_index": s["image_index"], "objects": [seen(s, each) for each in s["objects"]]}
        for s in dataset.records("scenes")
    ]
    assert solved(dataset.questions, scenes) == solved(*dataset)


def by_image(dataset, colors):
    """As TensorFlow Datasets has CLEVR: one record for an image, its objects and its questions."""
    classes = CLASSES | {"color": colors}
    for scene in dataset.records("scenes"):
        name = scene["image_filename"]
        asked = [each for each in dataset.records("questions") if each["image_filename"] == name]
        objects = [
            each | {key: names.index(each[key]) for key, names in classes.items()}
            for each in scene["objects"]
        ]
        yield {
            "file_name": name,
            "image": {"bytes": (dataset.scenes.with_name("images") / name).read_bytes()},
            "objects": parallel(objects),
            "question_answer": parallel(
                [{k: e[k] for k in ("question", "program")} for e in asked]
            ),
        }


def test_class_numbers_and_questions_by_image(solved, dataset):
    rows = [{**each, "image": None} for each in by_image(dataset, COLORS)]
    assert solved(rows, rows) == solved(*dataset)


def test_parquet_with_class_names_of_its_own(solved, dataset, tmp_path):
    colors = {"_type": "ClassLabel", "names": sorted(COLORS)}
    features = {"objects": {"_type": "Sequence", "feature": {"color": colors}}}
    table = pyarrow.Table.from_pylist(list(by_image(dataset, sorted(COLORS))))
    header = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(table.replace_schema_metadata(header), file := tmp_path / "t.pq")
    assert solved(file, file) == solved(*dataset)


@pytest.mark.parametrize("form", ["parquet", "base64", "table of images"])
def test_embedded_images(cli, dataset, tmp_path, form):
    def predicted(*flags):
        cli("predict", "clevr", *flags, "--out", tmp_path / "out.json")
        return (tmp_path / "out.json").read_text()

    folder, file = dataset.scenes.with_name("images"), tmp_path / "file"
    asked = dataset.changed(tmp_path, questions=(rows := dataset.records("questions")[5:15]))
    images = [{"bytes": (folder / e["image_filename"]).read_bytes(), "path": None} for e in rows]
    kept = [{key: each[key] for key in ("question_index", "program")} for each in rows]
    flags = ["--questions", file]
    if form == "table of images":
        kept = [{"id": each["image_filename"][:-4]} for each in rows]
        flags = ["--questions", asked.questions, "--images", file]
    records = [each | {"image": image} for each, image in zip(kept, images, strict=True)]
    if form == "base64":
        file.write_text(json.dumps(records, default=lambda data: base64.b64encode(data).decode()))
    else:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    assert predicted(*flags) == predicted("--questions", asked.questions, "--images", folder)


def test_an_image_record_names_its_scene(solved, dataset):
    rows = [
        {
            "program": each["program"],
            "image": {"bytes": None, "path": f"a/{each['image_filename']}"},
        }
        for each in dataset.records("questions")
    ]
    assert solved(rows, dataset.scenes) == solved(*dataset)


@pytest.mark.parametrize(
    ("size", "rendered_so"), [((360, 240), True), ((960, 640), True), ((360, 240), False)]
)
def test_pixel_coordinates_at_another_size(dataset, tmp_path, size, rendered_so):
    scene = dataset.records("scenes")[0]
    image = Image.open(dataset.scenes.with_name("images") / scene["image_filename"])
    image.resize(size).save(small := tmp_path / scene["image_filename"])
    for each in scene["objects"] * rendered_so:
        each["pixel_coords"][:2] = [size[0] / 480 * place for place in each["pixel_coords"][:2]]
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    answer = ns.load("clevr").ask(small, "count(scene())", scene=tmp_path / "scene.json")
    assert answer.first_disagreement is None


def asking(*steps, **more):
    semantic = [
        {"operation": verb, "argument": argument, "dependencies": [index - 1] * (index > 0)}
        for index, (verb, argument) in enumerate(steps)
    ]
    return {"imageId": "1", "semantic": semantic, **more}


THINGS = [
    {"object_id": 1, "name": "cow", "attributes": [{"attribute": "brown"}],
     "relations": {"9": {"name": "in", "object": 2}}},
    {"object_id": 2, "names": ["pasture"], "relations": []},
    {"object_id": 3, "name": "maple tree", "attributes": ["red"]},
    {"object_id": 4, "name": "barn"},
]  # fmt: skip


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (asking(("select", "cow"), ("query", "color"), entailed="['7', '8']"), "brown"),
        (asking(("select", "cow"), ("relate", "place,in,o"), ("query", "name")), "pasture"),
        (asking(("select", "tree"), ("query", "color")), "red"),
        (asking(("select", "building"), ("exist", "?")), "yes"),
        (asking(("select", "sauce"), ("exist", "?")), "not known whether 'maple tree' is a kind"),
        (asking(("select", "cow"), ("exist", "?"), entailed="['7' '8']"), "should be a list"),
    ],
)
def test_scene_graphs_and_categories(solved, question, answer):
    (found,) = solved([question], {"1": {"objects": THINGS}}, "--language", "gqa", expect=None)
    assert found == answer or (" " in answer and answer in found)


def test_relations_and_attributes_beside_the_objects(solved):
    scene = {
        "image_id": 1,
        "objects": [{"object_id": 1, "names": ["cat"]}, {"object_id": 2, "names": ["sofa"]}],
        "relationships": [{"subject_id": 1, "predicate": "ON", "object_id": 2}],
        "attributes": [{"attribute": {"object_id": 2, "attributes": ["red"]}}],
    }
    question = asking(("select", "cat"), ("relate", "_,on,o"), ("query", "color"))
    assert solved([question], [scene], "--language", "gqa") == ["red"]


def test_a_records_own_id_comes_before_its_row_number(solved):
    scenes = {
        str(row): {"imageId": row + 1, "objects": {"1": {"name": name}}}
        for row, name in enumerate(["cat", "dog"])
    }
    assert solved([asking(("select", "cat"), ("exist", "?"))], scenes, "--language", "gqa") == [
        "yes"
    ]


def test_a_near_name_is_not_passed_over_in_silence(solved, tmp_path):
    scenes = {"1": {"objects": {"1": {"name": "tennis ball"}}}}
    solved([asking(("select", "ball"), ("exist", "?"))], scenes, "--language", "gqa")
    assert "was not taken for a kind of ball" in (tmp_path / "solved.json").read_text()


def test_columns_as_lists_with_nan_for_no_value(solved, dataset):
    rows = [each | {"image_filename": float("nan")} for each in dataset.records("questions")]
    assert solved(parallel(rows), dataset.scenes) == solved(*dataset)


def test_evaluate_names_the_words_that_the_parser_lacks(cli, dataset, tmp_path):
    rows = [{"image_index": 0, "question": "How many wobbly cubes?", "answer": "1"}]
    assert (
        "wobbly" in cli("evaluate", "clevr", *dataset.changed(tmp_path, questions=rows).flags).err
    )


def test_the_shared_cases(cli, shared, tmp_path, monkeypatch):
    for file in sorted(shared.with_name("cases").glob("*/case.json")):
        case, out = json.loads(file.read_text()), tmp_path / file.parent.name
        monkeypatch.chdir(file.parent)
        result = cli(*(re.sub("{out}", str(out), each) for each in case["args"]), expect=None)
        printed = result.out + result.err
        if "store_images" in case:
            assert len(ns.FeatureStore(out)) == case["store_images"]
        elif "stdout_last" in case:
            assert result.out.splitlines()[-1] == case["stdout_last"]
        elif result.code or "mentions" in case:
            assert all(each in printed for each in case.get("mentions") or case["refusal_mentions"])
        else:
            assert [each["prediction"] for each in json.loads(out.read_text())] == case[
                "predictions"
            ]
        assert not any(each in printed for each in case.get("never_mentions", ()))
