import logging
from pathlib import Path

from neurosym.cli.flags import Plugins, Settings
from neurosym.model.registries import Registries, load_language
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError
from neurosym.support.locking import IN_USE, locked
from neurosym.support.settings import construct
from neurosym.support.writing import LOCK, new_folder

logger = logging.getLogger(__name__)


def generate(
    domain: str,
    /,
    *,
    out: Path,
    count: int = 100,
    task: str | None = None,
    seed: int = 0,
    settings: Settings = {},  # noqa: B006 - never changed
    plugin: Plugins = (),
) -> int:
    """Write a generated dataset.

    Args:
        domain: clevr, gqa, svrt, art or another registered domain.
        out: A new or empty folder.
        count: How many scenes or images.
        task: For clevr: clevr, cogent-a, cogent-b, closure, or one CLOSURE test, such as or_mat.
            For svrt: 1 to 23, or 25. For art: sd, rmts, dist3 or id.
        seed: The same seed gives the same files.
        settings: For the domain, such as questions_per_scene=4.
    """
    require_within("--count", count, 1)
    require_within("--seed", seed, 0)
    registries = Registries(plugin)
    made = construct(registries.domains[domain], settings | ({"task": task} if task else {}))
    if not made.language:
        raise NeurosymError(f"the domain {domain} has no generator")
    language = load_language(made.language, registries=registries)
    beside = out.resolve().parent / f".{out.resolve().name}{LOCK}"  # the folder itself is replaced
    with locked(out, refusal=IN_USE, lock=beside), new_folder(out) as folder:
        made.write(language, folder, seed, count)
    logger.info(f"wrote {out}")
    return 0
