"""Times sums by label beside PyTorch's index_add_, and on the CPU beside np.bincount and pandas too."""

import argparse
import json
import os
import re
import sys
import timeit
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import group_report
import numpy as np
import torch
import torch.utils.deterministic
import warpfold
from contenders import Call
from group_cases import GroupCase, draw_cases, inputs_of, named_cases
from group_report import Row
from random_timers import CpuTimer, CudaTimer

CEILING_VALUES = 2**28
CPU_SHRINKAGE = 8
WARMING_ROWS = 2**14
RETIMED_SECONDS = 0.1
"""A deterministic call that is quicker is timed again, since its first allocations may have slowed it."""


def read_ceiling(timer: CpuTimer | CudaTimer, device: str, shrinkage: int) -> float:
    """The bytes a second of a flat sum: ours or PyTorch's, whichever is faster."""
    x = torch.rand(CEILING_VALUES // shrinkage, device=device)
    rounds = [timer.race(partial(warpfold.sum, x), {"PyTorch": x.sum})[0] for _ in range(3)]
    return float(x.nbytes / min(min(seconds.values()) for seconds in rounds))


def index_add(x: torch.Tensor, labels: torch.Tensor, groups: int) -> torch.Tensor:
    return x.new_zeros((groups, *x.shape[1:])).index_add_(0, labels, x)


def peers_of(x: torch.Tensor, labels: torch.Tensor, groups: int) -> dict[str, Call]:
    added = partial(index_add, x, labels, groups)
    if x.is_cuda:
        return {"atomic": added}
    peers: dict[str, Call] = {"index_add_": added}
    if x.ndim == 1:
        peers["bincount"] = partial(np.bincount, labels.numpy(), x.numpy(), groups)
    with suppress(ImportError):
        import pandas

        table = (pandas.Series if x.ndim == 1 else pandas.DataFrame)(x.numpy(), copy=False)
        peers["pandas"] = lambda: table.groupby(labels.numpy(), sort=False).sum()
    return peers


def time_deterministic(timer: CudaTimer, x: torch.Tensor, labels: torch.Tensor, groups: int) -> float:
    call = partial(index_add, x, labels, groups)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    try:
        index_add(x[:WARMING_ROWS], labels[:WARMING_ROWS], groups)  # This loads its kernels.
        seconds = timer.once(call)
        return min(seconds, timer.once(call)) if seconds < RETIMED_SECONDS else seconds
    finally:
        torch.use_deterministic_algorithms(False)


def time_on_every_core(call: Call) -> float:
    warpfold.set_thread_count(0)
    try:
        return min(timeit.repeat(call, number=1, repeat=CpuTimer.ROUNDS))
    finally:
        warpfold.set_thread_count(1)


def is_right(x: torch.Tensor, labels: torch.Tensor, groups: int, result: Any) -> bool:
    """Checks every sum against float64, and the bits of one group against the sum of its values alone."""
    error = index_add(x.double(), labels, groups).sub_(result).abs_().view(groups, -1).amax(1)
    # The terms cancel, so the error goes by the root of their number. A lost value exceeds this bound.
    bound = 1e-5 * torch.bincount(labels, minlength=groups).sqrt()
    alone = warpfold.sum(x[labels == labels[0]], axis=0)
    return bool((error <= bound).all()) and torch.equal(result[labels[0]], alone)


def measure(
    timer: CpuTimer | CudaTimer, device: str, case: GroupCase, ceiling: float, skips_deterministic: bool
) -> Row:
    x, labels = inputs_of(case, device)
    ours = partial(warpfold.sum, x, by=labels, group_count=case.groups)
    seconds, result = timer.race(ours, peers_of(x, labels, case.groups))
    sorting, groups = timer.race(partial(warpfold.group, labels, case.groups), {})
    reusing, reused_result = timer.race(partial(warpfold.sum, x, by=groups), {})
    seconds |= {"group": sorting["warpfold"], "reused": reusing["warpfold"]}
    if isinstance(timer, CudaTimer) and not skips_deterministic:
        seconds["deterministic"] = time_deterministic(timer, x, labels, case.groups)
    if isinstance(timer, CpuTimer) and len(os.sched_getaffinity(0)) > 1:
        seconds["threads"] = time_on_every_core(ours)
    right = is_right(x, labels, case.groups, result) and torch.equal(result, reused_result)
    return Row(case, seconds, ceiling, right, warpfold.plan(ours.func, *ours.args, **ours.keywords))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20, help="random cases; default: 20")
    parser.add_argument("--filter", default="", help="run only the cases that match, such as 'table.*x64 '")
    parser.add_argument(
        "--shrink", type=int, help=f"divide the sizes by this; default: {CPU_SHRINKAGE} on the CPU, else 1"
    )
    parser.add_argument(
        "--skip-deterministic", action="store_true", help="leave out that mode, which takes most of the time"
    )
    parser.add_argument("--json", type=Path, help="write each case's row here, one to a line")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    device = arguments.device
    timer = CpuTimer() if device == "cpu" else CudaTimer()
    shrinkage = arguments.shrink or (CPU_SHRINKAGE if device == "cpu" else 1)
    cases = [case.shrunk(shrinkage) for case in named_cases() + draw_cases(arguments.seed, arguments.count)]
    ceiling = read_ceiling(timer, device, shrinkage)
    print(f"Sums by label, seed {arguments.seed}: {timer.description}; a read makes {ceiling / 1e9:.1f} GB/s")
    print(group_report.heading(device))
    rows: list[Row] = []
    try:
        for case in cases:
            if re.search(arguments.filter, str(case)):
                try:
                    rows.append(measure(timer, device, case, ceiling, arguments.skip_deterministic))
                except Exception as error:
                    raise RuntimeError(f"failed on {case}") from error
                print(group_report.line(rows[-1], device), flush=True)
    finally:
        if arguments.json:
            arguments.json.write_text("".join(f"{json.dumps(asdict(row))}\n" for row in rows))
    group_report.print_summary(rows, device)
    return 0 if all(row.right for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
