"""A preset with a library other than its own."""

import pytest

import neurosym as ns

FLAGS = "--steps", 1, "--batch-size", 2, "--validation-size", 2, "--workers", 0


@pytest.fixture
def train(cli, tmp_path):
    def run(*flags, expect=0):
        return cli("train", "clevr-objects", "--out", tmp_path, *FLAGS, *flags, expect=expect).err

    return run


def test_a_library_takes_those_of_the_presets_settings_that_it_has(train, tmp_path):
    err = train("--library", "vector-nmn", "--settings", "blocks=1")
    assert "warning: the library vector-nmn does not take, and so ignores: heads, drift_pen" in err
    blueprint = ns.load(tmp_path, device="cpu").network.blueprint
    assert blueprint.modules["turn0"].settings == {"width": 48, "blocks": 1, "kernel": 3}
    assert blueprint.stem.settings["slots"] == 10


@pytest.mark.parametrize(
    "settings", ["heads=4", "heads=2", "Heads=4", "width=48 heads=2 slots=10 drift_penalty=0.4"]
)
def test_a_typed_setting_that_the_library_lacks_is_refused(train, tmp_path, settings):
    err = train("--library", "vector-nmn", "--settings", *settings.split(), expect=2)
    assert "library vector-nmn: unknown setting" in err
    assert not any(tmp_path.iterdir())


def test_a_presets_setting_can_be_removed_by_a_flag(train):
    assert "ignores" not in train(
        "--library", "vector-nmn", "--settings", "heads=", "drift_penalty="
    )


def test_a_setting_that_no_kind_has_is_refused_in_python_too(small_config, tmp_path):
    config = small_config.updated({"library": "vector-nmn", "settings": {"blokcs": 1}})
    with pytest.raises(ns.NeurosymError, match=r"did you mean blocks\?"):
        ns.train(config, tmp_path, device="cpu")
