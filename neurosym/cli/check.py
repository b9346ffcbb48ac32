from collections import Counter
from pathlib import Path

from neurosym.cli.flags import Plugins
from neurosym.cli.languages import program_errors, suggesting_language
from neurosym.model.registries import Registries, load_language


def check(file: Path, /, *, language: str | None = None, plugin: Plugins = ()) -> int:
    """Parse and type-check every program in a file.

    Args:
        file: A dataset's questions, a text file with a program on each line, or a routine.
        language: A language's name or file. By default the one that the file's suffix names,
            or else clevr.
    """
    registries = Registries(plugin)
    by_suffix = file.suffix[1:] if file.suffix[1:] in registries.languages else "clevr"
    loaded = load_language(language or by_suffix, registries=registries)
    counts = Counter[bool]()

    def run() -> int:
        for error in program_errors(file, loaded, registries):
            counts[error is None] += 1
            if error is not None:
                print(error)
        print(f"{counts[True]} valid, {counts[False]} invalid", flush=True)
        return 1 if counts[False] else 0

    if language or by_suffix != "clevr":
        return run()
    return suggesting_language(run, file, loaded, registries)
