import logging
from json import dumps
from typing import Literal, TypeAlias, get_args

from neurosym.cli.flags import Compile, Device, Precision
from neurosym.support.bounds import require_within

logger = logging.getLogger(__name__)
Name: TypeAlias = Literal["objects", "scenes", "small", "regions", "paper"]
_QUICK: tuple[Name, ...] = "objects", "scenes", "small"


def bench(
    *,
    workloads: tuple[Name, ...] = (),
    quick: bool = False,
    json: bool = False,
    seed: int = 0,
    precision: Precision = "float32",
    compile: Compile = False,
    device: Device = None,
) -> int:
    """Time the engine against the reference executor, which runs one example at a time in float32.

    Args:
        workloads: Which sizes of TMN to time, if not all. On a CPU, regions and paper take minutes.
        quick: Take a minute: the three smaller workloads, fewer rounds, and no scaling.
        json: Print every figure, as JSON.
        seed: Decides the programs.
    """
    import torch  # only now, so that --help is quick

    from neurosym.experiments.benchmark import Benchmark
    from neurosym.experiments.workloads import WORKLOADS
    from neurosym.model.devices import choose_device

    require_within("--seed", seed, 0, 2**31)
    target, results = choose_device(device), {}
    benchmark = Benchmark(device=target, seed=seed, precision=precision, compile=compile)
    names = workloads or (_QUICK if quick else get_args(Name))
    for number, name in enumerate(names, 1):
        logger.info(f"timing {name} on {target} ({number} of {len(names)})")
        results[name] = benchmark.measure(WORKLOADS[name], quick=quick)
    scaling = {} if quick else benchmark.measure_scaling(WORKLOADS["objects"])
    if json:
        setting = {"device": str(target), "threads": torch.get_num_threads(), "seed": seed}
        setting |= {"torch": torch.__version__, "compile": compile}
        print(dumps({"workloads": results, "scaling": scaling, **setting}, indent=2))
        return 0
    print("workload    training  inference  gemm_fraction  peak MB  operations a training step")
    for name, each in results.items():
        row = "{train_speedup:>9.2f}x{infer_speedup:>10.2f}x{gemm_fraction:>15.2f}"
        print(f"{name:<10}" + (row + "{peak_memory_mb:>9,.0f}{operations:>12,}").format_map(each))
    for what in ("batch", "length") if scaling else ():
        time, memory = scaling[f"{what}_time"], scaling[f"{what}_memory"]
        print(f"10x the {what} takes {time:.1f}x the time and {memory:.1f}x the memory")
    return 0
