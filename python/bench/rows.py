"""Times softmax, the norms, cross_entropy and linear_recurrence beside a copy and PyTorch."""

import argparse
import ctypes
import re
import sys
import time
from contextlib import suppress

import row_report
import torch
from random_timers import CpuTimer, CudaTimer
from row_cases import STEPS_OF, RowCase, draw_cases, graph_cases, named_cases
from row_report import Figure

MEBIBYTES = {"cpu": 16, "cuda": 512}


def copy_rate(timer: CpuTimer | CudaTimer, device: str, size: int) -> float:
    """In bytes a second, those read and those written."""
    target, source = torch.ones((2, size), dtype=torch.uint8, device=device)
    return 2 * size / min(timer.race(lambda: target.copy_(source), {})[0]["warpfold"] for _ in range(3))


def keep_freed_memory() -> None:
    """Otherwise the page faults of some results, ours or PyTorch's, would take longer than the calls."""
    trim_threshold, mmap_max = -1, -4  # The options of glibc's mallopt.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def measure(
    timer: CpuTimer | CudaTimer, device: str, case: RowCase, rate: float, compiles: bool
) -> list[Figure]:
    figures = []
    for name, step in STEPS_OF[case.function](case, device, compiles).items():
        if case.group != "graph":
            seconds, result = timer.race(step.ours, step.peers)
        elif name == "forward" and isinstance(timer, CudaTimer):
            seconds = {peer: timer.replayed(call)[0] for peer, call in step.peers.items()}
            seconds["warpfold"], result = timer.replayed(step.ours)
        else:
            continue
        figures.append(Figure(case, name, seconds, step.traffic / rate, step.is_right(result)))
    return figures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30, help="random cases; default: 30")
    parser.add_argument("--filter", default="", help="run only the cases that match, such as 'norm.*x768$'")
    parser.add_argument("--mebibytes", type=float, help="of each input; default: 512, or 16 on the CPU")
    parser.add_argument("--skip-compiled", action="store_true", help="leave torch.compile out")
    parser.add_argument(
        "--compile-seconds", type=float, default=50, help="compile no more after this long; default: 50"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    device = arguments.device
    timer = CpuTimer() if device == "cpu" else CudaTimer()
    if device == "cpu":
        keep_freed_memory()
    torch.manual_seed(arguments.seed)
    size = int((arguments.mebibytes or MEBIBYTES[device]) * 2**20)
    cases = named_cases(size) + draw_cases(arguments.seed, arguments.count, size)
    if device == "cuda":
        cases += graph_cases()
    rate = copy_rate(timer, device, size)
    print(f"Rows, seed {arguments.seed}: {timer.description}; a copy makes {rate / 1e9:.1f} GB/s")
    print(row_report.heading())

    figures: list[Figure] = []
    compile_seconds = 0 if arguments.skip_compiled else arguments.compile_seconds
    for case in cases:
        if not re.search(arguments.filter, str(case)):
            continue
        compiles, start = case.is_compiled and compile_seconds > 0, time.monotonic()
        try:
            steps = measure(timer, device, case, rate, compiles)
        except Exception as error:
            raise RuntimeError(f"failed on {case}") from error
        if compiles:
            compile_seconds -= time.monotonic() - start
        print(row_report.line(steps), flush=True)
        figures += steps
    row_report.print_summary(figures, device)
    return 0 if all(each.right for each in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
