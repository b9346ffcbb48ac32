"""The code in the README and the manual, run as it is written, with all training made tiny.

A text block right after Python code is its output, and is compared.
"""

import base64
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import neurosym as ns
from neurosym.cli.main import main

pytestmark = pytest.mark.examples

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.S | re.M)
# These need timm, a download or real data, so only their flags are checked.
NOT_RUN = re.compile(
    r"DATA|reproduce|--seed 5|bench|torchrun|features (CLEVR|gqa/|GQA)|\bgrid --|"
    r"(closure|b)/images|(model|predict) gqa|staged/|gqa-(photos|parser)|photos.store|"
    r"clevr-paper(?!.*--features)"
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Miniatures of the files that the pages name."""
    folder = tmp_path_factory.mktemp("files")
    for domain in ("clevr", "gqa"):
        assert (
            main(["generate", domain, "--count", "3", "--out", str(folder / f"made-{domain}")]) == 0
        )
    made, download = folder / "made-clevr", folder / "CLEVR_v1.0"
    images = sorted((made / "images").iterdir())
    shutil.copy(images[0], folder / "photo.png")
    shutil.copy(made / "scenes.json", folder)
    shutil.copy(made / "questions.json", folder)
    (download / "questions").mkdir(parents=True)
    for split in ("train", "val"):
        shutil.copy(folder / "questions.json", download / f"questions/CLEVR_{split}_questions.json")
        store = "--encoder", "cnn", "--out", str(folder / f"{split}.store")
        assert main(["features", str(made / "images"), *store]) == 0
    shutil.copy(ROOT / "programs/mareo.routine", folder / "mine.routine")
    write_gqa(folder)
    return folder


def write_gqa(folder):
    def encoded(*shape, kind="f4"):
        return base64.b64encode(np.ones(shape, kind).tobytes()).decode()

    labels = [encoded(36, kind="i8"), encoded(36)] * 2
    ids = ["2370799", *json.loads((folder / "made-gqa/scenes.json").read_text())]
    rows = [[each, "320", "480", *labels, "36", encoded(36, 4), encoded(36, 8)] for each in ids]
    for name in ("vg_gqa_obj36.tsv", "gqa_testdev_obj36.tsv"):
        (folder / name).write_text("".join("\t".join(row) + "\n" for row in rows))
    (folder / "GQA").mkdir()
    for split in ("train", "val", "testdev"):
        shutil.copy(
            folder / "made-gqa/questions.json", folder / f"GQA/{split}_balanced_questions.json"
        )


@pytest.fixture
def tiny_training(monkeypatch):
    train = ns.train

    def shrunk(config, *arguments, **options):
        changes = {"steps": 1, "batch_size": 4, "validation_size": 2, "workers": 0}
        if config.settings.get("width", 0) > 64:
            changes["settings"] = {"width": 24, "feed_forward": 24}
        if config.domain == "svrt":
            changes["domain_settings"] = {"samples": 4}
        return train(config.updated(changes), *arguments, **options)

    monkeypatch.setattr(ns, "train", shrunk, raising=False)


@pytest.mark.usefixtures("tiny_training")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_code_runs_and_its_links_lead_somewhere(
    page, files, cli, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    text, names = page.read_text(), {"__name__": "manual"}
    for name, content in re.findall(
        r"Save this as `(.*?)`:\n\n```\w*\n(.*?)^```", text, re.S | re.M
    ):
        Path(name).write_text(content)
    trained = False
    for kind, code, output in BLOCK.findall(text):
        if kind == "python" and 'load("gqa")' not in code:  # tests/photos runs that
            capsys.readouterr()
            exec(compile(code, str(page), "exec"), names)
            trained = trained or "ns.train(" in code  # a tiny training gives other figures
            assert trained or not output or capsys.readouterr().out == output
        for line in code.replace("\\\n", " ").splitlines() if kind in ("sh", "bash") else ():
            words = shlex.split(line, comments=True)
            command = words[words.index("neurosym") + 1 :] if "neurosym" in words else []
            if command and NOT_RUN.search(line):
                known = set(re.findall(r"--[\w-]+", cli(command[0], "--help").out))
                assert {each for each in command if each.startswith("--")} <= known, line
            elif command:
                cli(*command)

    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```|`.*?`", "", text)
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
