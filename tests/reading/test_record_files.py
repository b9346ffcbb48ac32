"""Any layout, compression, chunk size or pipe gives the same records, and damage an error."""

import bz2
import gzip
import io
import itertools
import json
import lzma
import os
import threading
from pathlib import Path
from unittest import mock

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosym as ns

CLEVR = ns.load_language("clevr")


def as_lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def as_parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


LAYOUTS = {
    "wrapped": lambda rows: json.dumps({"info": {"a": [1.5e3]}, "questions": rows, "z": None}),
    "indented": lambda rows: json.dumps({"questions": rows}, indent=1, ensure_ascii=False),
    "list": json.dumps,
    "list by lines": lambda rows: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
    "lines": as_lines,
    "documents": lambda rows: "".join(json.dumps(each, indent=1) for each in rows),
    "columns": lambda rows: json.dumps(
        {key: {str(i): row[key] for i, row in enumerate(rows)} for key in rows[0]}
    ),
    "groups": lambda rows: as_lines({"image_index": 0, "questions": [each]} for each in rows),
}
COMPRESSIONS = [bytes, gzip.compress, bz2.compress, lzma.compress]
records = st.lists(
    st.fixed_dictionaries(
        {
            "question_index": st.integers(0, 10**15),
            "question": st.text('a é"\\\n{}[],:😀', min_size=1, max_size=30),
            "answer": st.sampled_from(["yes", "3"]),
        }
    ),
    min_size=1,
    max_size=6,
)


@st.composite
def files(draw):
    rows = draw(records)
    cuts = sorted({0, len(rows), *draw(st.lists(st.integers(0, len(rows)), max_size=2))})
    parts = (rows[start:end] for start, end in itertools.pairwise(cuts))
    text = "\n".join(LAYOUTS[draw(st.sampled_from(sorted(LAYOUTS)))](each) for each in parts)
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    data = draw(st.sampled_from([data] * 5 + [as_parquet(rows)]))
    return rows, draw(st.sampled_from(COMPRESSIONS))(data)


def read(path):
    return list(ns.Domain().read(ns.Sources(questions=Path(path), programs="ignored"), CLEVR))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("records") / "questions"


@settings(max_examples=200)
@given(files(), st.integers(1, 200), st.booleans())
def test_every_form_gives_the_same_records(path, piped, file, chunk, through_a_pipe):
    rows, data = file
    path.write_bytes(data)
    with (
        mock.patch("neurosym.support.json_stream._CHUNK", chunk),
        mock.patch("neurosym.data.formats.json_files._HEAD_CHARACTERS", 3 * chunk),
    ):
        examples = read(piped(data) if through_a_pipe else path)
    found = [(each.id, each.question, each.answer) for each in examples]
    assert found == [(str(r["question_index"]), r["question"], r["answer"]) for r in rows]


@settings(max_examples=400)
@given(files(), st.floats(0, 1, exclude_max=True), st.none() | st.binary(min_size=1, max_size=1))
def test_a_cut_or_a_changed_byte_gives_records_or_an_error(path, file, share, byte):
    data = file[1]
    place = int(share * len(data))
    path.write_bytes(data[:place] + (byte + data[place + 1 :] if byte else b""))
    try:
        outcome = read(path)
    except ns.NeurosymError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@pytest.mark.parametrize("command", ["check", "parse", "evaluate"])
def test_a_command_that_reads_twice_takes_a_pipe(cli, dataset, piped, tmp_path, command):
    other = dataset.changed(tmp_path, questions=dataset.records("questions")[:3]).questions

    def run(questions, scenes):
        arguments = {
            "check": [questions],
            "parse": ["clevr", "--questions", questions, "--out", out := tmp_path / "out.json"],
            "evaluate": ["clevr", "--questions", questions, other, "--scenes", scenes],
        }
        printed = cli(command, *arguments[command]).out.splitlines()
        return out.read_text().splitlines()[1:] if command == "parse" else printed[-1]

    assert run(*(piped(each.read_bytes()) for each in dataset)) == run(*dataset)


@pytest.mark.skipif(os.name != "posix", reason="needs a FIFO")
def test_a_fifo_is_opened_once(solved, dataset, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    data = dataset.questions.read_bytes()
    threading.Thread(target=fifo.write_bytes, args=[data], daemon=True).start()
    assert solved(fifo, dataset.scenes) == solved(*dataset)


def test_documents_of_different_layouts_lose_no_record(solved, dataset, tmp_path):
    rows = dataset.records("questions")
    parts = json.dumps({"questions": rows[:5]}), json.dumps(rows[5:9]), as_lines(rows[9:])
    (tmp_path / "q.json").write_text("\n".join(parts))
    assert solved(tmp_path / "q.json", dataset.scenes) == solved(*dataset)


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("line", ['{"program": [', "[INFO] saved", "[" * 5000, "3", '{"a": 1},'])
def test_a_bad_line_fails_alone_wherever_it_is(cli, dataset, tmp_path, line, place):
    lines = as_lines(dataset.records("questions")[:2]).splitlines()
    (tmp_path / "q.jsonl").write_text("\n".join([*lines[:place], line, *lines[place:]]))
    out = cli("check", tmp_path / "q.jsonl", expect=1).out
    assert f"question {place}: " in out
    assert out.endswith("2 valid, 1 invalid\n")


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"PK\x03\x04", "zip"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"\x80\x04", "pickle"),
        (b"PAR1", "Parquet"),
    ],
)
def test_a_binary_file_is_refused_by_name(cli, dataset, tmp_path, start, kind):
    (tmp_path / "q").write_bytes(start + bytes(range(128, 256)))
    assert kind in cli("check", tmp_path / "q", expect=2).err


def test_parquet_names_its_extra(cli, dataset, tmp_path):
    (tmp_path / "q").write_bytes(as_parquet(dataset.records("questions")))
    with mock.patch.dict("sys.modules", {"pyarrow.parquet": None}):
        assert "Parquet file, and pyarrow" in cli("check", tmp_path / "q", expect=2).err
