"""The processes that train one model together, under ``torchrun``. Alone, one is a whole team."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import attrs
import torch
import torch.distributed as dist
from torch import nn

from neurosym.support.progress import silenced
from neurosym.training.devices import choose_device

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Team:
    """``host`` is a group on the CPU, so that agreeing on a few numbers never waits for a GPU."""

    device: torch.device
    rank: int = 0
    size: int = 1
    host: "dist.ProcessGroup | None" = None

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes."""
        return self.rank == 0

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[
            self.rank * len(items) // self.size : (self.rank + 1) * len(items) // self.size
        ]

    def total(self, *numbers: float) -> list[float]:
        """Each number, summed over the processes. It returns once they have all called it."""
        if self.size == 1:
            return list(numbers)
        sums = torch.tensor(numbers, dtype=torch.float64)
        dist.all_reduce(sums, group=self.host)
        return sums.tolist()

    def gather(self) -> None:
        self.total(0)

    def share_buffers(self, model: nn.Module) -> None:
        """Give all the leader's batch norm statistics, which are those that get saved."""
        for buffer in model.buffers() if self.size > 1 else ():
            dist.broadcast(buffer, src=0)


@contextmanager
def joined_team(device: str | torch.device | None) -> Iterator[Team]:
    target = choose_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "MASTER_ADDR" not in os.environ:
        yield Team(device=target)
        return
    if target.type == "cuda":
        target = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
        torch.cuda.set_device(target)
    with ExitStack() as stack:
        if not dist.is_initialized():
            dist.init_process_group("nccl" if target.type == "cuda" else "gloo")
            stack.callback(dist.destroy_process_group)
        rank, host = dist.get_rank(), dist.new_group(backend="gloo")
        if rank:
            stack.enter_context(silenced())
        yield Team(device=target, rank=rank, size=dist.get_world_size(), host=host)
