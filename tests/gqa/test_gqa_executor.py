import json

import pytest

import neurosym as ns

GQA = ns.load_language("gqa")
DOMAIN = ns.Registries().domains["gqa"]()


def thing(name, x, y, *attributes, **relations):
    edges = [{"name": key.replace("_", " "), "object": to} for key, to in relations.items()]
    box = {"x": x, "y": y, "w": 10, "h": 10}
    return {"name": name, **box, "attributes": list(attributes), "relations": edges}


SCENE = DOMAIN.read_scene(
    {
        "width": 100,
        "height": 100,
        "location": "outdoors",
        "objects": {
            "1": thing("man", 10, 10, "standing", holding="3", to_the_left_of="2"),
            "2": thing("woman", 80, 10),
            "3": thing("cup", 20, 45, "red", "steel", "large"),
            "4": thing("cup", 70, 80, "blue", "plastic", on="5"),
            "5": thing("table", 60, 85, "red", "wood"),
            "6": thing("goats", 0, 80, behind="1"),
            "7": thing("gizmo", 30, 0),
        },
    }
)


def answer(text):
    return ns.execute(GQA.parse(text), DOMAIN.semantics, SCENE)[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select(man); relate([0], holding); query([1], color)", "red"),
        ("select(man); relate_inv([0], holding); exist([1])", False),
        ("select(furniture); relate_inv_name([0], on, cup); query_h([1])", "right"),
        ("select(cup); filter_not([0], red); query_v([1])", "bottom"),
        ("select(cup); filter_v([0], middle); verify([1], metal)", True),
        ("select(person); filter_h([0], right); query_n([1])", "woman"),
        ("select(table); relate_attr([0], same color, cup); verify_h([1], left)", True),
        ("select(she); verify_rel([0], to the right of, man)", True),
        ("select(table); verify_rel_inv([0], on, cup)", True),
        ("select(goat); choose_rel_inv([0], man, behind, in front of)", "front"),
        ("select(man); choose_rel([0], woman, to the right of, to the left of)", "left"),
        ("select(animal); choose_n([0], sheep, goats)", "goats"),
        ("select(table); choose_attr([0], material, metal, wood)", "wood"),
        ("select(table); verify([0], red); verify([0], glass); and([1], [2])", False),
        ("select(dog); exist([0]); select(cup); exist([2]); or([1], [3])", True),
        ("select(man); relate([0], holding); select(table); common([1], [2])", "color"),
        ("select(man); relate([0], holding); select(table); same_attr([1], [2], material)", False),
        ("select(person); different([0], gender)", True),
        ("select(cup); same([0], type)", True),
        ("verify_f(indoors)", False),
        ("choose_f(indoors, outdoors)", "outdoors"),
    ],
)
def test_steps_have_their_values(text, expected):
    assert answer(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("select(man); select(woman); choose_subj([0], [1], younger)", "which of two things"),
        ("select(cup); query([0], color)", "2 objects, which differ in color"),
        ("select(woman); query([0], pose)", "no pose for the woman"),
        ("select(woman); verify([0], tall)", "whether it is tall"),
        ("select(man); relate([0], holding); verify([1], huge)", "whether it is huge"),
        ("select(table); query([0], 15)", "of the kind '15'"),
        ("select(table); choose([0], open, closed)", "neither closed nor open"),
        ("select(dog); query_n([0])", "no such object"),
        ("select(vehicle); exist([0])", "whether 'gizmo' is a kind of vehicle"),
        ("query_f(place)", "gives no place"),
        ("verify_f(cloudy)", "whether it is cloudy"),
    ],
)
def test_what_the_graph_leaves_open_is_not_guessed(text, cause):
    with pytest.raises(ns.ExecutionError, match=cause):
        answer(text)


@pytest.mark.parametrize(
    ("questions", "graphs", "code", "expected"),
    [
        ("joined_questions", "joined", 1, ["left", "pants", "man", "yes", *[None] * 5]),
        ("mmn_programs", "mmn", 0, ["yes", "pipe"]),
    ],
)
def test_real_questions_are_solved(cli, shared, tmp_path, questions, graphs, code, expected):
    folder, out = shared / "gqa", tmp_path / "out.json"
    files = "--questions", folder / f"{questions}.json"
    files += "--scenes", folder / f"{graphs}_scene_graphs.json"
    cli("solve", "--language", "gqa", *files, "--out", out, expect=code)
    assert [each["prediction"] for each in json.loads(out.read_text())] == expected
