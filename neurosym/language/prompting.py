"""What a language model must be told in order to write a language's programs.

It writes them as nested JSON, which is the same for every language, whatever its own syntax.
"""

import json
from collections.abc import Iterator, Sequence

from neurosym.language.builder import MAX_DEPTH, ProgramBuilder
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, brief

_INSTRUCTION = (
    "Translate a question about an image into a program of the language {name}. A program is a "
    "JSON list: an operation's name, then its arguments as strings, then its inputs, which are "
    "programs too. Reply with the program alone."
)


def program_prompt(language: Language, examples: Sequence[tuple[str, Program]] = ()) -> str:
    """Instructions, the signatures, the vocabulary, and some questions with their programs."""
    sections = [
        _INSTRUCTION.format(name=language.name),
        "\n".join(["Operations, as name[arguments](inputs) -> result:", *_signatures(language)]),
        "\n".join(["Arguments:", *_vocabulary(language.schema)]),
        *(f"Question: {text}\nProgram: {as_json(program)}" for text, program in examples),
    ]
    return "\n\n".join(sections)


def program_json_schema(language: Language) -> dict[str, object]:
    """A JSON Schema (draft 2020-12) that only well-typed programs satisfy."""
    schema = language.schema
    made: dict[str, list[object]] = {}
    for name, signature in schema.operations.items():
        items = [
            {"const": name},
            *(_argument_schema(schema, each) for each in signature.arguments),
            *({"$ref": f"#/$defs/{each}"} for each in signature.inputs),
        ]
        sizes = {"minItems": len(items), "maxItems": len(items)}
        made.setdefault(signature.output, []).append(
            {"type": "array", "prefixItems": items, **sizes}
        )
    unmade = {each: False for op in schema.operations.values() for each in op.inputs}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A program of {language.name}",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in made],
        "$defs": unmade | {name: {"anyOf": ways} for name, ways in made.items()},
    }


def as_json(program: Program) -> str:
    def nested(source: Ref) -> list[object]:
        if source.field is not None:
            raise ProgramError("a step with several outputs cannot be written as nested JSON")
        step = program.steps[source.step]
        return [step.operation, *map(str, step.arguments), *map(nested, step.inputs)]

    return json.dumps(nested(Ref(len(program) - 1)), ensure_ascii=False)


def from_reply(reply: str, language: Language) -> Program:
    """The first JSON list in a reply, whatever talk is around it; or a program in its syntax."""
    (program,) = language.parse_all([reply.strip().strip("`")])
    if isinstance(program, Program):
        return program
    try:
        value, _ = json.JSONDecoder().raw_decode(reply, reply.index("["))
    except (ValueError, RecursionError):
        raise ProgramError(f"expected a whole JSON list, found {brief(reply)}") from None
    _add(value, builder := language.builder(), MAX_DEPTH)
    return builder.build()


def _add(value: object, builder: ProgramBuilder, depth: int) -> Ref:
    if not (isinstance(value, list) and value and isinstance(value[0], str)):
        raise ProgramError(f"expected a list that starts with an operation, found {brief(value)}")
    if not depth:
        raise ProgramError(f"the program is nested over the limit of {MAX_DEPTH} deep")
    inputs = [_add(each, builder, depth - 1) for each in value[1:] if isinstance(each, list)]
    arguments = [str(each) for each in value[1:] if not isinstance(each, list)]
    return builder.call(value[0], *inputs, arguments=arguments)


def _signatures(language: Language) -> Iterator[str]:
    for name, each in language.schema.operations.items():
        arguments = f"[{', '.join(each.arguments)}]" if each.arguments else ""
        yield f"{name}{arguments}({', '.join(each.inputs)}) -> {each.output}"


def _vocabulary(schema: Schema) -> Iterator[str]:
    for name in dict.fromkeys(each for op in schema.operations.values() for each in op.arguments):
        declared = schema.types[name]
        open_ended = "any word or phrase" if declared.literal == "word" else "any whole number"
        yield f"{name}: {', '.join(declared.values) or open_ended}"


def _argument_schema(schema: Schema, name: str) -> dict[str, object]:
    if values := schema.types[name].values:
        return {"enum": list(values)}
    return {
        "type": "string",
        "pattern": "." if schema.types[name].literal == "word" else "^[0-9]+$",
    }
