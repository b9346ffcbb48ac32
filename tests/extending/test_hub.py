"""Models on the Hugging Face Hub, and their cards. The Hub here is a server on loopback."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
import torch
from markdown_it import MarkdownIt

import neurosym as ns

OLD, NEW = "a" * 40, "b" * 40
REVISIONS = {"main": NEW, "v1": OLD, "refs/pr/1": OLD, OLD: OLD, NEW: NEW}


class Hub(BaseHTTPRequestHandler):
    """Has the repository acme/tiny, whose commits are folders, and acme/empty."""

    def do_HEAD(self):
        repository, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = map(unquote, rest.partition("/"))
        if repository not in ("acme/tiny", "acme/empty"):
            return self.reply(401, {"X-Error-Code": "RepoNotFound"})
        if (commit := REVISIONS.get(revision)) is None:
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if repository == "acme/empty" or not (file := self.server.root / commit / name).is_file():
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        body = file.read_bytes()
        self.server.asked.add(name)
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        return self.reply(200, {"X-Repo-Commit": commit, "ETag": tag}, body)

    do_GET = do_HEAD  # noqa: N815

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def run(small_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    ns.train(small_config, folder, device="cpu")
    return folder


def forget_the_client():
    """It reads its environment variables once, on import."""
    names = [name for name in sys.modules if name.partition(".")[0] == "huggingface_hub"]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture(scope="module")
def hub(run, tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    model = ns.load(run, device="cpu")
    model.save(root / OLD)
    torch.nn.init.zeros_(model.network.stem.project.weight)
    model.save(root / NEW)

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        server.root, server.asked = root, set()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        variables = {"HF_ENDPOINT": endpoint, "HF_HOME": root, "HF_HUB_CACHE": root / "cache"}
        variables |= {"HF_HUB_OFFLINE": 0, "HF_HUB_DISABLE_IMPLICIT_TOKEN": 1, "no_proxy": "*"}
        for name, value in (variables | {"HF_HUB_DISABLE_TELEMETRY": 1}).items():
            patch.setenv(name, str(value))
        earlier = forget_the_client()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert endpoint == pytest.importorskip("huggingface_hub.constants").ENDPOINT
            yield server
        finally:
            server.shutdown()
            forget_the_client()
            sys.modules.update(earlier)


@pytest.mark.parametrize(
    ("suffix", "commit"), [("", NEW), ("@v1", OLD), (f"@{OLD}", OLD), ("@refs/pr/1", OLD)]
)
def test_a_model_is_loaded_at_its_revision(hub, suffix, commit):
    model = ns.load(f"hf://acme/tiny{suffix}", device="cpu")
    expected = ns.load(hub.root / commit, device="cpu")
    torch.testing.assert_close(model.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert hub.asked == {"checkpoint.json", "encoder.safetensors", "network.safetensors"}


def test_commands_take_an_address_for_a_model(cli, hub, run, dataset, tiny_flags, tmp_path):
    scores = [cli("evaluate", each, *dataset.flags).out for each in ("hf://acme/tiny@v1", run)]
    assert scores[0] == scores[1]
    flags = "--library", "shared", "--init-from", "hf://acme/tiny@v1", "--learning-rate", 0
    cli("train", "clevr-objects", *tiny_flags, *flags, "--out", tmp_path)
    stems = [ns.load(each, device="cpu").network.stem.state_dict() for each in (tmp_path, run)]
    torch.testing.assert_close(*stems)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("acme/gone", "Repository Not Found"),
        ("acme/tiny@v9", "Revision Not Found"),
        ("acme/empty", "Entry Not Found"),
        ("acme/tiny/more", "namespace/repo_name"),
    ],
)
def test_a_missing_model_is_named(cli, hub, dataset, address, cause):
    (line,) = cli("evaluate", f"hf://{address}", *dataset.flags, expect=2).err.splitlines()
    assert line.startswith(f"error: hf://{address}: cannot download a checkpoint: ")
    assert cause in line


def test_a_card_tells_the_parts_and_the_run_but_no_folder(run, small_config, tmp_path):
    ns.load(run, device="cpu").save(tmp_path / "first")
    (model := ns.load(tmp_path / "first", device="cpu")).save(tmp_path / "second")
    card = (tmp_path / "second" / "README.md").read_text()
    assert card.startswith("---\nlibrary_name: neurosym\n")
    count = sum(each.numel() for each in model.network.parameters())
    assert f"| network | a tree of 1 module: transformer | {count:,} |" in card
    for row in (
        "# second",
        "| supervision | steps |",
        "| steps | 2 |",
        "| data | questions.json |",
    ):
        assert row in card.splitlines()
    assert str(small_config.questions.parent) not in card


def test_users_text_in_a_card_stays_text(small_config, tmp_path):
    text = "<img src=x> *a* _b_ `c` [d](e) ~~f~~ &amp; {g} | h #"
    (language := tmp_path / "mine.toml").write_text(f'extends = "clevr"\nname = "{text}\\n\\n# i"')
    (questions := tmp_path / text).write_bytes(small_config.questions.read_bytes())
    config = small_config.updated({"language": language, "questions": questions})
    ns.train(config, tmp_path / "run", device="cpu").save(folder := tmp_path / "saved" / text)

    markdown = MarkdownIt().enable(["table", "strikethrough"])
    blocks = [each.children for each in markdown.parse((folder / "README.md").read_text())]
    plain = [each[0].content for each in blocks if each and len(each) == 1]
    assert plain.count(text) == 2  # the title, and the data
    assert f"A neural module network for the language {text} # i, made with neurosym." in plain
