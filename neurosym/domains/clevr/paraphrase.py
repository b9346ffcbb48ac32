"""Any program in plain English, from programs/clevr/paraphrases.toml."""

import functools

import attrs

from neurosym.domains.clevr.scene import ATTRIBUTES
from neurosym.language.program import Program, Step
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

_FILTERS = {f"filter_{name}": place for place, name in enumerate(ATTRIBUTES)}
_PICKING = "extreme", "nearest", "farthest", "between"


def paraphrase(program: Program) -> str | None:
    if not all(each.operation in _FILTERS or _template("phrases", each) for each in program.steps):
        return None
    last = _Phrase(program, program.steps[-1])
    if question := _template("questions", last.step):
        return last.filled(question)
    if program.result_type == "Bool":
        return f"Is it true that {last}?"
    return f"Which are {last:the}?" if program.result_type == "ObjectSet" else f"What is {last}?"


@attrs.frozen
class _Phrase:
    program: Program
    step: Step
    plural: bool = True

    def __format__(self, form: str) -> str:
        if form == "the":
            return self.filled(_template("the", self.step)) or f"the {self:many}"
        plural = {"one": False, "many": True}.get(form, self.plural)
        base, filters = self.step, list[Step]()
        while base.operation in _FILTERS:
            filters.append(base)
            base = self.program.steps[base.inputs[0].step]
        noun = _noun(filters) + "s" * (plural and base.operation not in _PICKING)
        template, unfiltered = _template("phrases", base), _Phrase(self.program, base, plural)
        if filters and "{noun}" not in template:
            return f"{noun} among {unfiltered:the}"
        return unfiltered.filled(template, noun)

    def filled(self, template: str, noun: str = "") -> str:
        step = self.step
        first, last = (str(step.arguments[i]) if step.arguments else "" for i in (0, -1))
        kind = "whole appearance" if first == "all" else first.replace("_", " and ")
        return template.format(
            *(attrs.evolve(self, step=self.program.steps[each.step]) for each in step.inputs),
            noun=noun,
            attribute=step.operation.partition("_")[2],
            argument=last,
            kind=kind,
            kinds=f"pairs of {kind}" if "_" in first else f"{kind}s",
        )


def _noun(filters: list[Step]) -> str:
    ordered = sorted(filters, key=lambda each: _FILTERS[each.operation])
    words = [str(each.arguments[0]) for each in ordered]
    return " ".join(words if words and words[-1] in ATTRIBUTES["shape"] else [*words, "thing"])


def _template(table: str, step: Step) -> str:
    verb, _, attribute = step.operation.partition("_")
    keys = step.label, step.operation, verb if attribute in ATTRIBUTES else ""
    return next(filter(None, map(_tables()[table].get, keys)), "")


@functools.cache
def _tables() -> dict[str, dict[str, str]]:
    path = data_folder("programs") / "clevr" / "paraphrases.toml"
    return convert(read_toml(path), dict[str, dict[str, str]])
