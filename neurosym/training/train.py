"""From a config to a finished run."""

import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import attrs
import torch

from neurosym.model.building import make_part
from neurosym.model.callback import Callback, RunState
from neurosym.model.config import Precision, TrainConfig
from neurosym.model.loading import load
from neurosym.model.model import Model
from neurosym.model.precision import resolved
from neurosym.model.registries import Registries
from neurosym.support.conversion import convert, plain
from neurosym.support.errors import NeurosymError, plural
from neurosym.support.locking import IN_USE, locked
from neurosym.support.reading import keeping_pipes
from neurosym.support.writing import DRAFTS, require_vacant
from neurosym.training.batches import Batches
from neurosym.training.distributed import DistributedContext, distributed_context
from neurosym.training.freezing import INHERITED, Frozen
from neurosym.training.loop import Loop
from neurosym.training.resuming import require_same_setup, resumed_config, starting_release
from neurosym.training.run import Run
from neurosym.training.setup import keeps_network, set_up
from neurosym.training.stored_features import STORE, Storing
from neurosym.training.trainer import Objective, Trainer
from neurosym.training.transfer import Inheritance, copy_weights

logger = logging.getLogger(__name__)


def train(
    config: TrainConfig,
    out: str | Path,
    *,
    resume: bool = False,
    device: str | torch.device | None = None,
    registries: Registries | None = None,
    callbacks: Sequence[Callback] = (),
    compile: bool = False,
) -> Model:
    """Train a model, and return its best checkpoint.

    Under ``torchrun``, the processes share the work. Ctrl-C and SIGTERM save the run first, and
    then raise `KeyboardInterrupt`.

    Args:
        config: What to train, on what and how.
        out: The run's folder. One run at a time may use it.
        resume: Go on from the run's last checkpoint, if it has one.
        device: By default CUDA, then MPS, then the CPU.
        registries: Where the config's names are looked up.
        callbacks: Told of each log line, save and validation. Any of them can stop the run.
        compile: Train with `Network.compile`.
    """
    registries = registries or Registries()
    with distributed_context(device) as processes, keeping_pipes(), ExitStack() as stack:
        if processes.is_main:
            stack.enter_context(locked(Path(out), refusal=IN_USE))
        run = _open_run(Path(out), resume, processes)
        if run.pointers.last:
            config = resumed_config(run, config)
        _prepare_loop(config, run, processes, registries, callbacks, compile).fit()
        processes.barrier()
    return load(run.folder, device=processes.device, registries=registries)


def _prepare_loop(
    config: TrainConfig,
    run: Run,
    processes: DistributedContext,
    registries: Registries,
    callbacks: Sequence[Callback],
    compile: bool,
) -> Loop:
    stored = run.last_checkpoint().manifest if run.pointers.last else {}
    start, setup = _starting_point(config, run, stored)
    initial = load(start, device="cpu", registries=registries) if start else None
    torch.manual_seed(config.seed)
    task, _ = make_part(registries.tasks, config.supervision, config.supervision_settings)
    storing = Storing(config.features or run.folder / STORE, processes, config.precision)
    model, data = set_up(setup, task, initial, registries, storing)
    preprocess = task.preprocessor(model)
    batches = Batches(data.stream, preprocess, config, processes.rank, processes.world_size)
    batches[0]  # fails now, rather than in a worker, if the domain cannot give the targets
    inheritance = Inheritance()
    if run.step:
        require_same_setup(run, model, data)
    # A resumed run has its weights in its checkpoint, unless that only names them.
    named = not run.step or "encoder" in run.last_checkpoint().pretrained
    if named and not keeps_network(task):
        model.encoder.fetch_weights()
    if initial and not keeps_network(task):
        inheritance = _inherit(initial, model, setup, quiet=bool(stored))
    if "inheritance" in stored:
        inheritance = convert(stored["inheritance"], Inheritance)
    for name, part in model.named_children():
        if name not in task.trains:
            part.requires_grad_(False).eval()
    model.to(processes.device).network.recompute = config.recompute
    if compile:
        model.network.compile()
    objective = Objective(task, model)
    config = attrs.evolve(config, precision=_precision(config, stored, objective, processes.device))
    frozen = Frozen(objective.parts, config.freeze, inheritance)

    trainable = sum(each.numel() for each in objective.parts.parameters() if each.requires_grad)
    settings = ", ".join(f"{name}={value}" for name, value in model.spec.domain.settings.items())
    logger.info(f"domain {model.spec.domain.kind}: {settings}".removesuffix(": "))
    half = "" if config.precision == "float32" else f", in {config.precision}"
    others = f", in {processes.world_size} processes" if processes.world_size > 1 else ""
    logger.info(f"training {plural(trainable, 'parameter')} on {processes.device}{half}{others}")
    if run.step:
        logger.info(f"going on from step {run.step}")
    description = {"config": plain(config), "model": plain(model.spec), "data": data.fingerprint}
    description["files"] = data.files
    description["release"] = starting_release(stored)
    description["inheritance"] = plain(inheritance if INHERITED in config.freeze else Inheritance())
    new_readouts = any(name.startswith("network.readouts.") for name in inheritance.fresh)
    description["steps_supervised"] = model.steps_supervised = task.supervises_steps or bool(
        initial and initial.steps_supervised and not new_readouts
    )
    description["training_images"] = sorted(
        data.images.union(initial.training_images if initial else ())
    )
    trainer = Trainer(objective, config, frozen, processes)
    state = RunState(folder=run.folder, config=config, model=model, step=run.step)
    return Loop(
        state, callbacks, task, description, trainer, batches, data.validation, run, processes
    )


def _precision(
    config: TrainConfig, stored: Mapping[str, object], objective: Objective, device: torch.device
) -> Precision:
    """``auto`` is settled when a run starts, so that it can go on alike on any machine."""
    if stored:
        return convert(stored.get("config"), TrainConfig).precision
    running = [each for each in objective.parts.values() if not getattr(each, "frozen", False)]
    return resolved(config.precision, running, device)


def _starting_point(
    config: TrainConfig, run: Run, stored: Mapping[str, object]
) -> tuple[Path | None, TrainConfig]:
    """The model to start from, and the config for that.

    A run's own checkpoint has all that it took from other models, so those need not be there.
    Only one from the first release does not say which of its weights were inherited.
    """
    borrows = config.init_from or "from" in config.parser_settings
    if not (stored and borrows) or (INHERITED in config.freeze and "inheritance" not in stored):
        return config.init_from, config
    settings = {name: each for name, each in config.parser_settings.items() if name != "from"}
    return run.last_checkpoint().folder, attrs.evolve(config, parser_settings=settings)


def _open_run(folder: Path, resume: bool, processes: DistributedContext) -> Run:
    run = Run(folder, writes=processes.is_main)
    if not (resume and run.exists):
        advice = "pass --resume to go on with it, or " if run.exists else ""
        require_vacant(folder, f"{advice}choose another folder", but=(DRAFTS, STORE))
    return run


def _inherit(initial: Model, model: Model, config: TrainConfig, *, quiet: bool) -> Inheritance:
    old, new = (attrs.asdict(each.network.vocabulary) for each in (initial, model))
    lent = "parser" if config.parser_settings.get("from") else None
    source, target = (
        torch.nn.ModuleDict({name: part for name, part in each.named_children() if name != lent})
        for each in (initial, model)
    )
    inheritance = copy_weights(source, target, [(len(old[name]), len(new[name])) for name in old])
    if not inheritance.copied:
        raise NeurosymError("none of its weights fits the new model", at=config.init_from)
    if quiet:
        return inheritance
    added = {name: new[name][len(old[name]) :] for name in old}
    added["weights"] = _owners(inheritance.fresh, [*inheritance.copied, *inheritance.grown])
    lines = [f"\n  new {name}: {', '.join(entries)}" for name, entries in added.items() if entries]
    lost = source.state_dict().keys() - target.state_dict().keys()
    if lost:
        lines.append(
            f"\n  left behind: {', '.join(_owners(sorted(lost), list(target.state_dict())))}"
        )
    logger.info(f"starting from {config.init_from}{''.join(lines) or '; nothing is new'}")
    return inheritance


def _owners(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """The largest modules that hold these weights, and none of the others."""

    def paths(name: str) -> Iterator[str]:
        return itertools.accumulate(name.split("."), "{}.{}".format)

    mixed = {path for name in others for path in paths(name)}
    return list(dict.fromkeys(next(p for p in paths(name) if p not in mixed) for name in names))
