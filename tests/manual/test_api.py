import builtins
import inspect
import json
import operator
import re
import typing
from pathlib import Path

import pytest
from api_page import PAGE, constructor, members, page, source

import neurosym as ns

# Each name on the first release's page, with its parameters' kinds and defaults, and its fields.
RELEASED = json.loads((Path(__file__).parents[1] / "stored/version-1/api.json").read_text())


@pytest.fixture(scope="module")
def listings():
    return "\n".join(re.findall(r"```text\n(.*?)```", page(), re.S))


def test_the_page_is_current():
    assert page() == PAGE.read_text(), "rewrite it: python tests/manual/api_page.py"


def test_every_public_name_is_documented_once():
    described = re.findall(r"^### (\w+)\n\n(?!Bases:|```)", page(), re.M)
    assert sorted(described) == sorted(ns.__all__)


def test_type_checkers_see_every_public_name():
    assert sorted(source().exports) == sorted(ns.__all__)


def test_no_line_is_too_long():
    assert [line for line in page().splitlines() if len(line) > 100] == []


def test_every_public_signature_is_fully_typed(listings):
    assert "language: Language" in listings
    assert not re.search(r"\bAny\b", listings)


def test_every_type_that_the_page_names_can_be_imported(listings):
    named = set(re.findall(r"(?<![\w.])[A-Z]\w+(?![\w.])", re.sub("'.*?'", "", listings)))
    assert {"Program", "Tensor"} <= named
    others = {"AbstractContextManager", "NDArray", "Path", "Random", "Tensor"}
    others |= {*typing.__all__, *dir(builtins)}
    assert named - others - set(ns.__all__) == set(), "export the type, or hide what names it"


@pytest.mark.parametrize("name", ["Encoder", "Model", "Network"])
def test_calling_a_module_has_the_type_of_its_forward(name):
    """Unless a class declares `__call__`, type checkers use torch's, which returns Any."""
    declared = source()[name].members
    call = declared["__call__"]
    call = call if call.is_function else declared[str(call.value)]
    assert str(call.returns) == str(declared["forward"].returns)


def test_every_released_name_is_still_on_the_page():
    classes = [name for name in ns.__all__ if source()[name].is_class]
    shown = {*ns.__all__, *(f"{name}.{each}" for name in classes for each in members(name))}
    assert RELEASED.keys() - shown == set()
    built = [name for name in classes if "parameters" in RELEASED.get(name, ())]
    assert [name for name in built if not constructor(name)] == []


@pytest.mark.parametrize("name", [name for name in RELEASED if "parameters" in RELEASED[name]])
def test_a_released_call_still_means_the_same(name):
    """Any new parameter has a default, and takes no old one's position."""
    thing, old = operator.attrgetter(name)(ns), RELEASED[name]["parameters"]
    new = {
        key: [each.kind.name, None if each.default is each.empty else repr(each.default)]
        for key, each in inspect.signature(thing).parameters.items()
    }
    assert {key: new.get(key) for key in old} == old
    positional = [key for key, (kind, _) in old.items() if "POSITIONAL" in kind]
    assert list(new)[: len(positional)] == positional
    required = {key for key, (kind, default) in new.items() if not default and "VAR_" not in kind}
    assert required <= old.keys()


@pytest.mark.parametrize("name", [name for name in RELEASED if "fields" in RELEASED[name]])
def test_a_released_tuple_still_unpacks_the_same(name):
    assert list(getattr(ns, name)._fields) == RELEASED[name]["fields"]
