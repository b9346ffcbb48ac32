import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosym as ns

WORDS = ["how", "many", "red", "cubes", "left", "of", "is", "there"]
PLUGIN = """
import neurosym as ns

class Guesser:
    def __init__(self, language):
        pass

    def parse(self, questions):
        return [ns.ParsedQuestion("count(scene())" if "many" in q else "count(") for q in questions]

def register(registries):
    registries.parsers.add("guesser", Guesser)
"""


@pytest.mark.parametrize("language", ["clevr", "gqa"])
@settings(max_examples=5)
@given(seed=st.integers(0, 99), words=st.lists(st.sampled_from(WORDS), min_size=1))
def test_even_an_untrained_parser_writes_only_well_typed_programs(language, seed, words):
    language, kind = ns.load_language(language), ns.Registries().parsers["sequence"]
    torch.manual_seed(seed)
    parser = kind(language, words=WORDS, arguments=("dog", "on"), width=8).eval()
    ((program, _), _) = parser.parse([" ".join(words), "how many " * 9])
    assert language.parse(str(program)) == program == parser.parse([" ".join(words)])[0].program
    assert language.schema.types[program.result_type].readout == "class"


def test_it_learns_from_any_file_of_questions_with_programs(cli, tiny_run, tmp_path):
    asked = {
        f"{start} {color} things?": f"{operation}(filter_color[{color}](scene()))"
        for start, operation in [("Tally the", "count"), ("Any", "exist")]
        for color in ("red", "blue", "gray")
    }
    questions = tmp_path / "q.jsonl"
    questions.write_text(
        "\n".join(json.dumps({"question": q, "program": p}) for q, p in asked.items())
    )
    flags = "--steps 60 --batch-size 6 --validation-fraction 0 --parser-settings width=64"
    cli(
        "train",
        "clevr-parser",
        "--init-from",
        tiny_run,
        "--questions",
        questions,
        "--out",
        tmp_path / "run",
        *flags.split(),
    )
    model = ns.load(tmp_path / "run")
    assert [each.program for each in model.parser.parse(list(asked))] == list(
        map(model.language.parse, asked.values())
    )
    torch.testing.assert_close(model.network.state_dict(), ns.load(tiny_run).network.state_dict())


def test_parse_keeps_the_records_and_never_reads_their_programs(cli, tmp_path):
    records = [
        {"question": "How many cubes are there?", "program": "nonsense", "note": [1]},
        {"question": " ", "question_index": 7},
        {"image_index": 3},
    ]
    (questions := tmp_path / "q.json").write_text(json.dumps({"questions": records}))
    cli("parse", "clevr", "--questions", questions, "--out", tmp_path / "out.json", expect=1)
    good, empty, missing = json.loads((tmp_path / "out.json").read_text())["questions"]
    assert [step["function"] for step in good.pop("program")] == ["scene", "filter_shape", "count"]
    assert good == {"question": "How many cubes are there?", "note": [1]}
    assert "question 7: the question is empty" in empty["error"]
    assert "expected the question's text" in missing["error"]


def test_predict_parses_only_the_questions_without_programs(cli, shot, tmp_path):
    about = {"image_filename": shot.image.name, "question": "Are there any things?"}
    (questions := tmp_path / "q.json").write_text(
        json.dumps([about, about | {"program": "count(scene())"}])
    )
    out = tmp_path / "out.json"
    for extra, second in [([], str(len(shot.objects))), (["--from-text"], "yes")]:
        for files in (["--images", shot.image.parent], ["--scenes", shot.scenes]):
            cli("predict", "clevr", "--questions", questions, *files, "--out", out, *extra)
            assert [each["prediction"] for each in json.loads(out.read_text())] == ["yes", second]


def test_a_users_parser_plugs_in_and_its_malformed_programs_fail_alone(cli, shot, tmp_path):
    (plugin := tmp_path / "guesser.py").write_text(PLUGIN)
    records = [{"image_filename": shot.image.name, "question": q} for q in ("why?", "how many?")]
    (questions := tmp_path / "q.json").write_text(json.dumps(records))
    files = "--questions", questions, "--images", shot.image.parent, "--out", tmp_path / "out.json"
    cli("predict", "clevr", *files, "--parser", "guesser", "--plugin", plugin, expect=1)
    bad, good = json.loads((tmp_path / "out.json").read_text())
    assert "question 0, the parser's program" in bad["error"]
    assert good["prediction"] == str(len(shot.objects))


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*'()[],;="\\\n\0é', "count", "scene", "red", "s0 = ", "\ud800"])).map(
        "".join
    )
)
def test_a_batch_parse_never_raises(clevr, text):
    results = clevr.parse_all([text, None, "count(" * 300, "count(count(scene()))", "scene()"])
    assert isinstance(results[0], ns.Program | ns.ProgramError)
    assert [type(each) for each in results[1:]] == [ns.ProgramError] * 3 + [ns.Program]
    assert (results[3].span, results[3].cause) == (
        (0, 21),
        "count takes ObjectSet, but its input is Integer",
    )
