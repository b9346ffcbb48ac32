"""The processes that train one model together, under ``torchrun``."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import attrs
import torch
import torch.distributed as dist
from torch import nn

from neurosym.model.devices import choose_device
from neurosym.support.errors import NeurosymError

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class DistributedContext:
    """``host`` is a group on the CPU, so that agreeing on a few numbers never waits for a GPU."""

    device: torch.device
    rank: int = 0
    world_size: int = 1
    host: "dist.ProcessGroup | None" = None

    @property
    def is_main(self) -> bool:
        """Whether this is the one process that writes."""
        return self.rank == 0

    def shard(self, items: Sequence[T]) -> Sequence[T]:
        return items[
            self.rank * len(items) // self.world_size : (self.rank + 1)
            * len(items)
            // self.world_size
        ]

    def all_reduce(self, *numbers: float) -> list[float]:
        """Each number, summed over the processes. It returns once they have all called it."""
        if self.world_size == 1:
            return list(numbers)
        sums = torch.tensor(numbers, dtype=torch.float64)
        dist.all_reduce(sums, group=self.host)
        return sums.tolist()

    def barrier(self) -> None:
        self.all_reduce(0)

    def broadcast_buffers(self, model: nn.Module) -> None:
        """Give all the leader's batch norm statistics, which are those that get saved."""
        for buffer in model.buffers() if self.world_size > 1 else ():
            dist.broadcast(buffer, src=0)


def is_distributed() -> bool:
    """Whether a launcher such as ``torchrun`` has started this process as one of several."""
    return int(os.environ.get("WORLD_SIZE", "1")) > 1 and "MASTER_ADDR" in os.environ


@contextmanager
def distributed_context(device: str | torch.device | None) -> Iterator[DistributedContext]:
    target = choose_device(device)
    if not is_distributed():
        yield DistributedContext(device=target)
        return
    if target.type == "mps":  # gloo cannot share its tensors
        if device is not None:
            raise NeurosymError("several processes cannot train on mps; start one, or use the cpu")
        target = torch.device("cpu")
    if target.type == "cuda":
        target = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
        torch.cuda.set_device(target)
    with ExitStack() as stack:
        if not dist.is_initialized():
            dist.init_process_group("nccl" if target.type == "cuda" else "gloo")
            stack.callback(dist.destroy_process_group)
        rank, host = dist.get_rank(), dist.new_group(backend="gloo")
        if rank:  # the main process speaks for all
            logger = logging.getLogger("neurosym")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield DistributedContext(
            device=target, rank=rank, world_size=dist.get_world_size(), host=host
        )
