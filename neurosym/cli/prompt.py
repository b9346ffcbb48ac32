import itertools
import json
from pathlib import Path

from neurosym.cli.flags import Plugins
from neurosym.data.examples import Example, Sources
from neurosym.language.prompting import program_json_schema, program_prompt
from neurosym.model.registries import Registries, load_language
from neurosym.support.bounds import require_positive
from neurosym.support.errors import NeurosymError


def prompt(
    *,
    language: str = "clevr",
    questions: Path | None = None,
    shots: int = 8,
    json_schema: bool = False,
    plugin: Plugins = (),
) -> int:
    """Print a prompt that has a language model write a language's programs.

    Args:
        language: A language's name or file.
        questions: Questions with programs, whose first are the prompt's examples.
        shots: How many examples.
        json_schema: Print a JSON Schema of the well-typed programs instead, to constrain decoding.
    """
    require_positive(shots=shots)
    registries = Registries(plugin)
    loaded, examples = load_language(language, registries=registries), []
    if json_schema:
        print(json.dumps(program_json_schema(loaded), indent=1))
        return 0
    if questions:
        domain = registries.domains[loaded.spec.domain]()
        records = domain.read(Sources(questions=questions), loaded)
        usable = (each for each in records if isinstance(each, Example))
        pairs = ((each.question, each.program) for each in usable if each.question and each.program)
        if not (examples := list(itertools.islice(pairs, shots))):
            cause = f"no question has both its text and a program of {loaded.name}"
            raise NeurosymError(cause, at=questions)
    print(program_prompt(loaded, examples))
    return 0
