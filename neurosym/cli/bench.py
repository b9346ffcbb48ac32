import logging
from json import dumps
from typing import Literal, TypeAlias, get_args

from neurosym.cli.flags import Device
from neurosym.support.bounds import require_within

logger = logging.getLogger(__name__)
Name: TypeAlias = Literal["objects", "small", "regions", "paper"]


def bench(
    *,
    workloads: tuple[Name, ...] = get_args(Name),
    json: bool = False,
    seed: int = 0,
    device: Device = None,
) -> int:
    """Time the engine against the reference executor, which runs one example at a time.

    Args:
        workloads: Which sizes of TMN to time. On a CPU, regions and paper take minutes.
        json: Print every figure, as JSON.
        seed: Decides the programs.
    """
    import torch  # only now, so that --help is quick

    from neurosym.experiments.benchmark import WORKLOADS, measure, measure_scaling
    from neurosym.model.devices import choose_device

    require_within("--seed", seed, 0, 2**31)
    target, threads, results = choose_device(device), torch.get_num_threads(), {}
    for name in workloads:
        logger.info(f"timing {name} on {target}")
        results[name] = measure(WORKLOADS[name], target, seed)
    scaling = measure_scaling(target, seed)
    if json:
        setting = {
            "device": str(target),
            "threads": threads,
            "torch": torch.__version__,
            "seed": seed,
        }
        print(dumps({"workloads": results, "scaling": scaling, **setting}, indent=2))
        return 0
    print(f"{'workload':<10}{'training':>10}{'inference':>11}{'gemm_fraction':>15}{'peak MB':>9}")
    for name, each in results.items():
        speedups = f"{each['train_speedup']:>9.2f}x{each['infer_speedup']:>10.2f}x"
        print(f"{name:<10}{speedups}{each['gemm_fraction']:>15.2f}{each['peak_memory_mb']:>9,.0f}")
    for what in ("batch", "length"):
        time, memory = scaling[f"{what}_time"], scaling[f"{what}_memory"]
        print(f"10x the {what} takes {time:.1f}x the time and {memory:.1f}x the memory")
    return 0
