import json
import os
import threading

import pytest


@pytest.fixture
def solved(cli, tmp_path):
    """The predictions of `solve`. A file that is given as data is saved as JSON."""

    def run(questions, scenes, *flags, expect=0):
        files = {"questions": questions, "scenes": scenes}
        for name, given in files.items():
            if isinstance(given, list | dict):
                files[name] = tmp_path / f"given-{name}.json"
                files[name].write_text(json.dumps(given))
        inputs = "--questions", files["questions"], "--scenes", files["scenes"]
        cli("solve", *inputs, "--out", tmp_path / "solved.json", *flags, expect=expect)
        rows = json.loads((tmp_path / "solved.json").read_text())
        return [row["prediction"] or row["error"] for row in rows]

    return run


@pytest.fixture(scope="session")
def piped():
    """A path that gives these bytes once, as a shell's ``<(...)`` does."""
    if os.name != "posix":
        pytest.skip("needs /dev/fd")

    def pipe(data):
        reading, writing = os.pipe()

        def write():
            with os.fdopen(writing, "wb", buffering=0) as file:
                file.write(data[:1])  # so that a first read may be short
                file.write(data[1:])

        threading.Thread(target=write, daemon=True).start()
        ends.append(reading)
        return f"/dev/fd/{reading}"

    ends = []
    yield pipe
    for each in ends:
        os.close(each)
