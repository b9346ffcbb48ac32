"""Files as people really save them give the clean file's result."""

import gzip
import json

import pytest

import neurosym as ns


def rewritten(value, text=str, key=str, number=lambda each: each):
    if isinstance(value, dict):
        return {key(name): rewritten(each, text, key, number) for name, each in value.items()}
    if isinstance(value, list):
        return [rewritten(each, text, key, number) for each in value]
    return text(value) if isinstance(value, str) else number(value)


def as_bytes(data):
    return json.dumps(data, indent=1).encode()


def padded(text):
    return f" {text} "


FORMS = {
    "byte-order mark": lambda data, _: b"\xef\xbb\xbf" + as_bytes(data),
    "utf-16": lambda data, _: json.dumps(data).encode("utf-16"),
    "crlf": lambda data, _: as_bytes(data).replace(b"\n", b"\r\n"),
    "gzip": lambda data, _: gzip.compress(as_bytes(data)),
    "bare list": lambda data, name: as_bytes(data[name]),
    "json lines": lambda data, name: "\r\n\r\n".join(map(json.dumps, data[name])).encode(),
    "upper case": lambda data, _: as_bytes(rewritten(data, text=str.upper, key=str.upper)),
    "stray spaces": lambda data, _: as_bytes(rewritten(data, text=padded, key=padded)),
    "numbers as strings": lambda data, _: as_bytes(rewritten(data, number=str)),
    "numbers as floats": lambda data, _: as_bytes(rewritten(data, number=float)),
    "extra keys": lambda data, name: as_bytes(
        {name: [{"é": [1], **e} for e in data[name]], "z": 1}
    ),
}


def scores(cli, run, dataset, folder):
    cli("solve", *dataset.flags, "--out", folder / "solved.json")
    cli("predict", run, *dataset.flags, "--out", folder / "predicted.json")
    evaluated = json.loads(cli("evaluate", run, *dataset.flags, "--json").out)["accuracy"]
    return (folder / "solved.json").read_text(), (folder / "predicted.json").read_text(), evaluated


@pytest.mark.parametrize("form", FORMS)
def test_questions_and_scenes(cli, dataset, tiny_run, tmp_path, form):
    saved = dataset._replace(questions=tmp_path / "q.json", scenes=tmp_path / "s.json")
    for name in ("questions", "scenes"):
        getattr(saved, name).write_bytes(FORMS[form]({name: dataset.records(name)}, name))
    assert scores(cli, tiny_run, saved, tmp_path) == scores(cli, tiny_run, dataset, tmp_path)


def test_every_spelling_of_a_program_is_the_same_program(clevr):
    domain = ns.Registries().domains["clevr"]()
    steps = [
        {"type": "scene", "inputs": [], "_output": "ignored"},
        {"function": "filter_color", "inputs": [0], "value_inputs": ["red"]},
        {"type": "filter_size", "inputs": [1], "value_inputs": [], "side_inputs": ["small"]},
    ]
    text = "filter_size[small](filter_color[red](scene()))"
    programs = {domain.read_program({"program": each}, clevr) for each in (steps, text)}
    assert programs == {clevr.parse(text)}


@pytest.mark.parametrize(
    ("program", "spellings", "answer"),
    [("exist", [True, "True", " YES"], "yes"), ("count", [3, 3.0, "3 ", "3.0"], "3")],
)
def test_every_spelling_of_an_answer(dataset, tiny_run, tmp_path, program, spellings, answer):
    records = [{"image_index": 0, "program": f"{program}(scene())", "answer": a} for a in spellings]
    saved = dataset.changed(tmp_path, questions=records)
    examples = ns.load(tiny_run).read(saved.questions, scenes=saved.scenes)
    assert [each.answer for each in examples] == [answer] * len(spellings)


def test_scenes_are_joined_by_name_or_index_and_never_by_position(cli, dataset, tiny_run, tmp_path):
    expected = scores(cli, tiny_run, dataset, tmp_path)
    for key in ("image_index", "image_filename"):
        scenes = [{**each, key: None} for each in reversed(dataset.records("scenes"))]
        assert scores(cli, tiny_run, dataset.changed(tmp_path, scenes=scenes), tmp_path) == expected


def test_prediction_reads_no_answer(cli, dataset, tiny_run, tmp_path):
    expected = scores(cli, tiny_run, dataset, tmp_path)[:2]
    questions = [{**each, "answer": {"junk": []}} for each in dataset.records("questions")]
    changed = dataset.changed(tmp_path, questions=questions)
    assert scores(cli, tiny_run, changed, tmp_path) == (*expected, 0.0)


def test_a_config(tmp_path):
    clean = 'extends = "clevr-objects"\nsteps = 7\nskip_invalid = false\nsupervision = "answer"\n'
    messy = (
        '\ufeffExtends = " CLEVR-Objects "\r\n  STEPS = " 7"\r\n'
        'skip-invalid = "False"\r\nSupervision = "Answer "\r\n'
    )
    (tmp_path / "clean.toml").write_text(clean)
    (tmp_path / "messy.toml").write_bytes(messy.encode())
    config = ns.load_config(tmp_path / "messy.toml")
    assert config == ns.load_config(tmp_path / "clean.toml")
    assert (config.steps, config.skip_invalid) == (7, False)


def test_a_configs_paths_start_at_its_folder(tmp_path):
    (tmp_path / "lib.toml").write_text('extends = "individual"')
    (tmp_path / "c.toml").write_text(
        'questions = "q.json"\nlibrary = "lib.toml"\nlanguage = "clevr"'
    )
    config = ns.load_config(tmp_path / "c.toml")
    assert (config.questions, config.library) == (tmp_path / "q.json", str(tmp_path / "lib.toml"))
    assert config.language == "clevr"
