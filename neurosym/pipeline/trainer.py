"""From a config to a finished run."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs
import torch

from neurosym.pipeline.config import TrainConfig
from neurosym.pipeline.courses import Course, answering_course, parsing_course
from neurosym.pipeline.loading import load
from neurosym.pipeline.model import Model, ModelSpec
from neurosym.pipeline.registries import Registries
from neurosym.support.conversion import convert, plain
from neurosym.support.errors import NeurosymError, located, plural
from neurosym.support.progress import log
from neurosym.support.writing import DRAFTS, require_vacant
from neurosym.training.batches import Batches
from neurosym.training.freezing import Frozen
from neurosym.training.learner import Learner
from neurosym.training.loop import Loop
from neurosym.training.run import Run
from neurosym.training.team import Team, joined_team
from neurosym.training.transfer import Inheritance, copy_weights

_FREE_ON_RESUME = {
    "workers",
    "threads",
    "log_every",
    "validate_every",
    "save_minutes",
    "accumulate",
    "recompute",
}


def train(
    config: TrainConfig,
    out: str | Path,
    *,
    resume: bool = False,
    device: str | torch.device | None = None,
    registries: Registries | None = None,
) -> Model:
    """Train a model, and return its best checkpoint.

    Under ``torchrun``, the processes share the work. Ctrl-C and SIGTERM save the run first, and
    then raise `KeyboardInterrupt`.

    Args:
        config: What to train, on what and how.
        out: The run's folder. It is made only after the config and the data have been checked.
        resume: Go on from the run's last checkpoint, if it has one.
        device: By default CUDA, then MPS, then the CPU.
        registries: Where the config's names are looked up.
    """
    registries = registries or Registries()
    with joined_team(device) as team:
        run = _open_run(Path(out), config, resume, team)
        _prepare_loop(config, run, team, registries).fit()
        team.gather()
    return load(run.folder, device=team.device, registries=registries)


def _prepare_loop(config: TrainConfig, run: Run, team: Team, registries: Registries) -> Loop:
    donor = None
    if config.init_from:
        donor = load(config.init_from, device="cpu", registries=registries)
    torch.manual_seed(config.seed)
    parsing = config.supervision == "programs"
    course = (parsing_course if parsing else answering_course)(config, registries, donor)
    model = course.model
    batches = Batches(course.stream, course.prepare, config, team.rank, team.size)
    batches[0]  # fails now, rather than in a worker, if the domain cannot give the targets

    if run.step:
        _require_same_course(run, course)
    elif not parsing:
        model.encoder.fetch_weights()
    inheritance = _inherit(donor, model, config) if donor and not parsing else Inheritance()
    model.to(team.device).network.recompute = config.recompute
    frozen = Frozen(course.objective, config.freeze, inheritance)

    trainable = sum(each.numel() for each in course.objective.parameters() if each.requires_grad)
    settings = ", ".join(f"{name}={value}" for name, value in model.spec.domain.settings.items())
    log(f"domain {model.spec.domain.kind}: {settings}".removesuffix(": "))
    others = f", in {team.size} processes" if team.size > 1 else ""
    log(f"training {plural(trainable, 'parameter')} on {team.device}{others}")
    description = {"config": plain(config), "model": plain(model.spec), "data": course.fingerprint}
    learner = Learner(course.objective, config, frozen, team)
    return Loop(model, description, learner, batches, course.validation, run, team)


def _open_run(folder: Path, config: TrainConfig, resume: bool, team: Team) -> Run:
    run = Run(folder, writes=team.leads)
    if not (resume and run.exists):
        advice = "pass --resume to go on with it, or " if run.exists else ""
        require_vacant(folder, f"{advice}choose another folder", but=DRAFTS)
    if run.pointers.last:
        with located(folder):
            stored = convert(run.checkpoint(run.pointers.last).manifest.get("config"), TrainConfig)
        before, now = attrs.asdict(stored), attrs.asdict(config.updated({}))
        for field in sorted(now.keys() - _FREE_ON_RESUME):
            if _resolved(before[field]) != _resolved(now[field]):
                raise NeurosymError(
                    f"it was started with {field} = {before[field]}, not {now[field]}; "
                    "to train on with other settings, use --init-from",
                    at=folder,
                )
    return run


def _resolved(value: object) -> object:
    return value.resolve() if isinstance(value, Path) else value


def _require_same_course(run: Run, course: Course) -> None:
    """The config names files, which may have been edited since."""
    stored = run.checkpoint(run.pointers.last).manifest
    with located(run.folder):
        before, now = (
            plain(convert(each, ModelSpec))
            for each in (stored.get("model"), plain(course.model.spec))
        )
        if not _unchanged(before, now) or stored.get("data") != course.fingerprint:
            raise NeurosymError(
                "its routine, library, language or examples have changed since it was started; "
                "to train on from its weights, use --init-from"
            )


def _unchanged(before: object, now: object, name: str = "") -> bool:
    """A kind may have gained settings since the release that stored ``before``."""
    if not (isinstance(before, Mapping) and isinstance(now, Mapping)):
        return before == now
    same_keys = before.keys() <= now.keys() if name == "settings" else before.keys() == now.keys()
    return same_keys and all(_unchanged(before[key], now[key], key) for key in before)


def _inherit(donor: Model, model: Model, config: TrainConfig) -> Inheritance:
    old, new = (attrs.asdict(each.network.vocabulary) for each in (donor, model))
    inheritance = copy_weights(donor, model, [(len(old[name]), len(new[name])) for name in old])
    if not inheritance.copied:
        raise NeurosymError("none of its weights fits the new model", at=config.init_from)
    added = {name: new[name][len(old[name]) :] for name in old}
    added["weights"] = _owners(inheritance.fresh, [*inheritance.copied, *inheritance.grown])
    lines = [f"\n  new {name}: {', '.join(entries)}" for name, entries in added.items() if entries]
    lost = donor.state_dict().keys() - model.state_dict().keys()
    if lost:
        lines.append(
            f"\n  left behind: {', '.join(_owners(sorted(lost), list(model.state_dict())))}"
        )
    log(f"starting from {config.init_from}{''.join(lines) or '; nothing is new'}")
    return inheritance


def _owners(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """The largest modules that hold these weights, and none of the others."""

    def paths(name: str) -> Iterator[str]:
        return itertools.accumulate(name.split("."), "{}.{}".format)

    mixed = {path for name in others for path in paths(name)}
    return list(dict.fromkeys(next(p for p in paths(name) if p not in mixed) for name in names))
