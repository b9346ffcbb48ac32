import filecmp
import subprocess
import sys
from pathlib import Path

import pytest

import neurosym as ns

ROOT, PACKAGE = Path(__file__).parents[2], Path(ns.__file__).parent


def names(package):
    return {each.relative_to(package) for each in package.rglob("*.*") if each.suffix != ".pyc"}


@pytest.mark.examples
@pytest.mark.skipif(PACKAGE.parent == ROOT, reason="needs the wheel installed; run make test-wheel")
def test_a_git_url_installs_what_the_wheel_does(tmp_path):
    # A repository of its own, so that work which is not yet committed is tested too.
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "--git-dir",
        tmp_path / "copy",
    ]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for command in (["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "-m", "copy"]):
        subprocess.run([*git, "--work-tree", ROOT, *command], check=True, cwd=ROOT)
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        tmp_path / "site",
    ]
    subprocess.run([*install, f"git+{(tmp_path / 'copy').as_uri()}"], check=True)

    installed = tmp_path / "site/neurosym"
    assert (
        names(installed)
        == names(PACKAGE)
        > {Path("py.typed"), Path("models/clevr/checkpoint.json")}
    )
    assert all(
        filecmp.cmp(installed / each, PACKAGE / each, shallow=False) for each in names(PACKAGE)
    )
