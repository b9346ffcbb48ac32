import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import neurosym as ns
from neurosym.cli.flags import Device, Parser, Plugins
from neurosym.cli.inputs import load_with_parser
from neurosym.cli.output import counted, report_errors
from neurosym.cli.saving import require_replaceable
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.support.chunks import chunks
from neurosym.support.errors import plural

logger = logging.getLogger(__name__)
_BATCH_SIZE = 128


def parse(
    model: Path,
    /,
    *,
    questions: Path,
    out: Path,
    parser: Parser = None,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Copy a questions file, with the programs that a model's parser makes of their text.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        questions: The questions. Any programs that they have are not read.
        out: Where to write the copy.
    """
    from neurosym.model.parsing import parse_examples  # only now, so that --help is quick

    require_replaceable(out, questions)
    loaded = load_with_parser(model, parser, device, ns.Registries(plugin), needed=True)
    examples = loaded.domain.read(Sources(questions=questions, programs="ignored"), loaded.language)
    errors, unknown = list[str](), Counter[str]()

    def results() -> Iterator[Example | Invalid]:
        for chunk in chunks(examples, _BATCH_SIZE):
            for each in parse_examples(chunk, loaded.parser, loaded.preprocessor):
                unknown.update(each.unknown_words)
                if isinstance(each.example, Invalid):
                    errors.append(each.example.error)
                yield each.example

    loaded.domain.write_programs(questions, out, counted(results(), "parsing"))
    logger.info(f"wrote {out}")
    if unknown:
        commonest = ", ".join(word for word, _ in unknown.most_common(10))
        words = plural(len(unknown), "unknown word")
        logger.warning(f"the parser guessed at or skipped {words}: {commonest}")
    return report_errors(errors)
