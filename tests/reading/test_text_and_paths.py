"""A user's text stays text, and a file reaches no further than it should."""

import gzip
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import neurosym as ns

ESCAPE = "\x1b]0;title\x07\x9b2J\u202e"


@pytest.mark.parametrize("line", ["%import .outside.SECRET", "%import outside.SECRET"])
def test_a_checkpoints_grammar_imports_no_other_file(tiny_run, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)  # as in a notebook
    (tmp_path / "outside.lark").write_text('SECRET: "secret"')
    (manifest, *_) = shutil.copytree(tiny_run, tmp_path / "run").rglob("checkpoint.json")
    stored = json.loads(manifest.read_text())
    stored["model"]["language"]["grammar"]["text"] += f"\n{line}\n"
    manifest.write_text(json.dumps(stored))
    with pytest.raises(ns.NeurosymError, match=r"imports outside\.lark"):
        ns.load(manifest.parent).language.parse("count(scene())")


@pytest.mark.parametrize("text", [ESCAPE, "\nerror: forged", "\rforged", "\ud800"], ids=ascii)
def test_an_error_quotes_text_harmlessly(cli, tmp_path, text):
    records = [
        {"program": f"count({text}"},
        {"program": [{"function": f"a{text}"}]},
        {"question_index": f"a{text}", "program": "count()"},
    ]
    (tmp_path / "q.json").write_text(json.dumps(records))
    lines = cli("check", tmp_path / "q.json", expect=1).out.split("\n")
    assert all(line.isprintable() for line in lines)
    assert not any(line.startswith(("error", "forged")) for line in lines)


def test_the_marker_stays_under_an_escaped_character(clevr):
    (error,) = clevr.parse_all(['filter_color["\x1b"](scene() !)'])
    line, marker = error.excerpt.splitlines()
    assert line[marker.index("^")] == "!"


@pytest.mark.parametrize("odd", [chr(0xDCFF), "\ud800", "\x00", ESCAPE], ids=ascii)
def test_odd_characters_pass_through_every_command(cli, dataset, tmp_path, odd):
    question = f"How many {odd} cubes?"
    rows = [{"question_index": odd, "image_index": 0, "question": question, "answer": odd}]
    files = dataset.changed(tmp_path, questions=[*rows, {**rows[0], "image_filename": odd}])
    image = next(dataset.scenes.with_name("images").iterdir())
    for command in (
        ["predict", "clevr", *files.flags, "--out", tmp_path / "out.json"],
        ["evaluate", "clevr", *files.flags],
        ["parse", "clevr", "--questions", files.questions, "--out", tmp_path / "out.json"],
        ["ask", image, question, "--report", tmp_path / "report.html"],
    ):
        result = cli(*command, expect=None)
        assert (result.out + result.err).replace("\n", "").isprintable()
    with pytest.raises(ns.ProgramError):
        ns.load_language("gqa").parse('s0 = select["\\ud800"]()')


@pytest.mark.parametrize("image", [Image.new("RGB", (0, 0)), np.zeros((0, 5, 3), np.uint8)])
def test_an_empty_image(image):
    with pytest.raises(ns.NeurosymError, match="empty"):
        ns.load("clevr").ask(image, "count(scene())")


@pytest.mark.parametrize("listed", [False, True])
def test_a_file_of_another_language_is_told_so(cli, tmp_path, listed):
    cli("generate", "gqa", "--count", 1, "--out", tmp_path / "gqa")
    table = json.loads((file := tmp_path / "gqa/questions.json").read_text())
    file.write_text(json.dumps(list(table.values()) if listed else table))
    assert "--language gqa" in cli("check", file, expect=1 if listed else 2).err


def test_an_output_is_compressed_as_it_is_named_and_keeps_its_mode(cli, dataset, tmp_path):
    (out := tmp_path / "out.json.gz").touch(mode=0o600)
    cli("solve", *dataset.flags, "--out", out)
    assert len(json.loads(gzip.decompress(out.read_bytes()))) == len(dataset.records("questions"))
    assert out.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_no_draft_outlives_the_next_command(cli, tmp_path, stop):
    command = ["generate", "clevr", "--out", tmp_path / "out", "--count"]
    process = subprocess.Popen([sys.executable, "-m", "neurosym", *command, "100000"])
    try:
        while not list(tmp_path.glob("*.partial")):
            assert process.poll() is None
        assert "in use" in cli(*command, 1, expect=2).err
    finally:
        getattr(process, stop)()
        process.wait()
    assert stop == "kill" or not list(tmp_path.iterdir())
    cli(*command, 1)
    assert [each.name for each in tmp_path.iterdir()] == ["out"]
