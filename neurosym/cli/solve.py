from pathlib import Path

from neurosym.cli.flags import Plugins
from neurosym.cli.languages import domain_of, suggesting_language
from neurosym.cli.saving import save_predictions
from neurosym.data.examples import Sources
from neurosym.model import symbolic
from neurosym.model.registries import Registries, load_language


def solve(
    *, questions: Path, scenes: Path, out: Path, language: str = "clevr", plugin: Plugins = ()
) -> int:
    """Answer questions from their scenes, with the symbolic executor.

    Args:
        questions: A file of questions with their programs.
        scenes: The scenes that they ask about.
        out: Where to write the predictions.
        language: A language's name or file.
    """
    registries = Registries(plugin)
    loaded = load_language(language, registries=registries)
    domain = domain_of(loaded, registries)
    sources = Sources(questions=questions, scenes=scenes)

    def run() -> int:
        predictions = symbolic.solve(domain.read(sources, loaded), loaded, domain)
        return save_predictions(predictions, out, sources)

    return suggesting_language(run, questions, loaded, registries)
