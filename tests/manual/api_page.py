"""Writes docs/api.md from the signatures and docstrings: ``python tests/manual/api_page.py``.

Methods and properties are shown unless `INTERNAL` names them. An attribute is shown if it is a
data class's field, or if the class's docstring lists it.
"""

import functools
import inspect
import re
import textwrap
from pathlib import Path

import attrs
import griffe

import neurosym as ns

PAGE = Path(__file__).parents[2] / "docs/api.md"
WIDTH = 100
TOPICS = {
    "Using a model": "load Model Answer QuestionReading StepValue Prediction Scores Tally",
    "Languages and programs": """load_language Language Program Step Ref ProgramBuilder execute
        Semantics Guess Schema Signature Type Lowering Parsed""",
    "Networks": """compose Network SharedInputs Vocabulary StepLogits Outputs Readings step_loss
        Trace StepTrace""",
    "Writing modules": """ModuleKind ModuleSpec Call Value Shortcuts check_module Structure
        mark_pretrained""",
    "Training": """train load_config TrainConfig Setting Callback RunState TensorBoard Task
        LossOutput""",
    "Examples and batches": """Example Invalid Sources Drawable FeatureStore Arrays Batch Row
        Preprocess""",
    "Domains": """Domain DatasetReading Scoring SymbolicSemantics NetworkInputs SceneObjects
        DataGeneration ObjectBoxes InputWarnings WordFacts QuestionWording AnswerLimits
        ImpliedExamples ObservedScenes Paraphrasing ImageCropping PixelScenes Observer Record
        FixedImages Split Stream""",
    "Encoders and parsers": """Encoder Detector QuestionParser ParsedQuestion RankingParser Ranking
        ScoredProgram TrainableParser LanguageModelParser program_prompt program_json_schema""",
    "Executors and read-outs": "Executor EncodedBatch Execution Readout Decoded TokenLayout",
    "Tables of results": "Experiment Cell Evaluation Selection",
    "Plug-ins": "Registries Registry",
    "Errors": "NeurosymError RecordError ProgramError ExecutionError",
}
MADE_BY_THE_PACKAGE = """
    Answer Call EncodedBatch Language Model Network Parsed Program ProgramBuilder Registry RunState
    QuestionReading Schema Selection Signature TokenLayout Type
"""
INTERNAL = """
    EncodedBatch.tokens_by_object EncodedBatch.token_names
    TokenLayout.crowded FeatureStore.find FeatureStore.read Language.spec
    Model.preprocessor Model.run Schema.argument Schema.operation Sources.from_download
    Sources.wants_program Vocabulary.likeliest Vocabulary.operation_ids Vocabulary.word_ids
"""
OPERATORS = "__contains__", "__getitem__", "__iter__", "__len__"
NOTES = {"abc.abstractmethod": "  # abstract", "contextlib.contextmanager": "  # context manager"}
HEADING = """# API

`import neurosym as ns` gives these names. What is on this page keeps working in every later
release; anything else in the package may change. It is written from the source by
`python tests/manual/api_page.py`, and a test fails if the two differ. Each docstring says more,
such as the shapes of tensors.

A class also has the members of its bases, and a data class's parameters are also its attributes.
Classes that only the package makes have no constructor here. A default of `...` is made anew for
each object, as an empty dictionary is."""


@functools.cache
def source():
    """The package as it is written, with its aliases and the types of instance attributes."""
    root = Path(ns.__file__).parents[1]
    return griffe.load("neurosym", search_paths=[root], docstring_parser="google")


def written(expression):
    """A type as the source has it, but with the aliases that are not exported spelt out."""
    if not isinstance(expression, griffe.Expr):
        return str(expression)
    return "".join(map(_expanded, expression.iterate(flat=True)))


def _expanded(part):
    if isinstance(part, str):
        return part
    if part.name not in ns.__all__ and part.canonical_path.startswith("neurosym."):
        target = source().modules_collection[part.canonical_path]
        if target.is_attribute and str(target.annotation) == "TypeAlias":
            return written(target.value)
    return part.name


def type_of(label, annotation, owner):
    if annotation is None:
        raise TypeError(f"{label} of {owner.path} is public, so it needs a type annotation")
    return written(annotation)


def signature(label, runtime, static):
    """attrs and NamedTuple write their constructors, so the parameters come from the object."""
    declared = static.parameters or static.all_members
    parts = []
    for name, each in inspect.signature(runtime).parameters.items():
        if name == "self":
            continue
        if each.kind == each.KEYWORD_ONLY and not any(part[0] == "*" for part in parts):
            parts.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        default = "..." if each.default is attrs.NOTHING else repr(each.default)
        text = f"{stars}{name}: {type_of(name, declared[name].annotation, static)}"
        parts.append(text if each.default is each.empty else f"{text} = {default}")
    end = ")"
    if static.is_function:
        end += f" -> {type_of(label, static.returns, static)}"
        end += "".join(NOTES.get(each.callable_path, "") for each in static.decorators)
    line = f"{label}({', '.join(parts)}{end}"
    wrapped = "\n".join([f"{label}(", *(f"    {part}," for part in parts), end])
    return line if len(line) <= WIDTH else wrapped


def fields(cls):
    return list(attrs.fields_dict(cls) if attrs.has(cls) else getattr(cls, "_fields", ()))


def constructor(name):
    cls, static = getattr(ns, name), source()[name]
    if name in MADE_BY_THE_PACKAGE.split() or "Protocol" in map(str, static.bases):
        return []
    if fields(cls) or static.parameters:
        return [signature(name, cls, static)]
    return [] if inspect.isabstract(cls) else [f"{name}()"]


def members(name):
    """A class's public members by name, with those of its bases."""
    cls, static = getattr(ns, name), source()[name]
    lineage = [*reversed(static.mro()), static]
    prose = "\n".join(each.docstring.value for each in lineage if each.docstring)
    attributes = {*fields(cls), *re.findall(r"^    (\w+):", prose, re.M)}
    found = {key: member for each in lineage for key, member in each.members.items()}
    return {
        key: member
        for key, member in found.items()
        if (key in OPERATORS or key[0] != "_")
        and (member.is_function or "property" in member.labels or key in attributes)
        and f"{name}.{key}" not in INTERNAL.split()
    }


def class_listing(name):
    cls, lines = getattr(ns, name), constructor(name)
    bases = [each.name for each in source()[name].mro() if each.name in ns.__all__]
    elsewhere = {key for base in bases for key in members(base)} | set(fields(cls) if lines else ())
    for key, member in sorted(members(name).items(), key=lambda item: item[1].is_function):
        if key in elsewhere:
            continue
        if member.is_function:
            lines.append(signature(f".{key}", getattr(cls, key), member))
        else:
            lines.append(f".{key}: {type_of(key, member.annotation, source()[name])}")
    return "\n".join(lines)


def link(name):
    return f"[{name}](#{name.lower().replace(' ', '-')})"


def paragraph(text, **indents):
    text = " ".join(text.split())
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False, **indents)


def entry(name):
    static = source()[name]
    if not static.docstring:
        raise TypeError(f"{static.canonical_path} is public, so it needs a docstring")
    prose = static.docstring.parsed[0].value.replace("``", "`").split("\n\n")
    if static.is_attribute:
        listing = f"{name} = {written(static.value)}"
    elif static.is_function:
        listing = signature(name, getattr(ns, name), static)
    else:
        listing = class_listing(name)
        bases = [
            link(str(each)) if str(each) in ns.__all__ else f"`{each}`"
            for each in static.bases
            if str(each) in ns.__all__ or not each.canonical_path.startswith(("neurosym.", "abc."))
        ]
        prose += [f"Bases: {', '.join(bases)}."] if bases else []
    return "\n\n".join([f"### {name}", *map(paragraph, prose), f"```text\n{listing}\n```"])


def page():
    topics = {title: names.split() for title, names in TOPICS.items()}
    if others := sorted(set(ns.__all__).difference(*topics.values())):
        topics["Other names"] = others
    contents = "\n".join(
        paragraph(f"- **{link(title)}:** {', '.join(map(link, names))}", subsequent_indent="  ")
        for title, names in topics.items()
    )
    sections = ("\n\n".join([f"## {title}", *map(entry, names)]) for title, names in topics.items())
    return "\n\n".join([HEADING, contents, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
