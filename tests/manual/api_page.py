"""Writes docs/api.md from the signatures and docstrings: ``python tests/manual/api_page.py``."""

import functools
import inspect
import re
from pathlib import Path

import attrs
from torch import nn

import neurosym as ns
from neurosym.data.batching import Batch
from neurosym.data.metrics import Tally
from neurosym.engine.network import Readings, StepLogits
from neurosym.engine.trace import StepTrace
from neurosym.language.builder import ProgramBuilder
from neurosym.language.program import Ref, Step
from neurosym.support.registry import Registry

PAGE = Path(__file__).parents[2] / "docs/api.md"
RETURNED = Batch, ProgramBuilder, Readings, Ref, Registry, Step, StepLogits, StepTrace, Tally
MADE_BY_THE_PACKAGE = "Answer Call Language Model Network Program ProgramBuilder Registry"
INTERNAL = """
    Call.only FeatureStore.find FeatureStore.read Sources.wants_program Sources.from_download
    Vocabulary.likeliest
"""
HEADING = """# API

`import neurosym as ns` gives these names. What is on this page keeps working in every later
release; anything else in the package may change. It is written from the source by
`python tests/manual/api_page.py`, and a test fails if the two differ. Each docstring says more,
such as the shapes of tensors.
"""


def signature(name, function):
    """Without the modules of its types, which are free to move."""
    found = inspect.signature(function)
    parameters = [each for each in found.parameters.values() if each.name not in ("self", "cls")]
    text = str(found.replace(parameters=parameters))
    text = re.sub(r"ForwardRef\('(.*?)'\)", r"\1", text).replace("NOTHING", "...")
    text = re.sub(r"numpy.ndarray\[tuple\[.*?\], numpy.dtype\[(.*?)\]\]", r"NDArray[\1]", text)
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?:Image\.)?(?=[A-Za-z])", "", text)
    return name + (text.removesuffix(" -> None") if inspect.isclass(function) else text)


def members(cls):
    for owner in reversed(cls.__mro__):
        for name, member in vars(owner).items() if owner.__module__.startswith("neurosym") else ():
            if (
                name.startswith("_") and name != "__getitem__"
            ) or f"{cls.__name__}.{name}" in INTERNAL.split():
                continue
            if isinstance(member, property | functools.cached_property):
                getter = member.fget if isinstance(member, property) else member.func
                yield signature(f".{name}", getter).replace("() ->", ":")
            elif inspect.isfunction(member):
                yield signature(f".{name}", member)


def entry(name, thing):
    lines = []
    if not inspect.isclass(thing) or name not in [*MADE_BY_THE_PACKAGE.split(), "QuestionParser"]:
        inherited = inspect.isclass(thing) and thing.__init__ in (
            object.__init__,
            nn.Module.__init__,
        )
        plain = inherited and not hasattr(thing, "_fields")
        lines.append(f"{name}()" if plain else signature(name, thing))
    if inspect.isclass(thing):
        documented = (inspect.getdoc(thing) or "").partition("Attributes:")[2]
        hidden = not lines or not (attrs.has(thing) or hasattr(thing, "_fields"))
        lines += [f".{each}" for each in re.findall(r"^    (\w+):", documented, re.M) if hidden]
        lines += members(thing)
    summary = " ".join((thing.__doc__ or "").split("\n\n")[0].split()).replace("``", "`")
    listing = "\n".join(lines)
    return f"\n### {name}\n\n{summary}\n\n```text\n{listing}\n```\n"


def page():
    exported = "".join(entry(name, getattr(ns, name)) for name in ns.__all__)
    returned = "".join(entry(each.__name__, each) for each in RETURNED)
    return f"{HEADING}\n## Exported\n{exported}\n## Returned by those\n{returned}"


if __name__ == "__main__":
    PAGE.write_text(page())
