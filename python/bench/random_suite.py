"""Times seeded random calls beside PyTorch, and beside NumPy too on the CPU, and prints the worst."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

import random_report
from random_cases import SIZES, RandomCase, draw_cases
from random_check import is_right
from random_inputs import pool_key
from random_report import Row
from random_timers import CpuTimer, CudaTimer

LOSING_LEAD = {"cpu": 0.8, "cuda": 0.95}


def measure(timer: CpuTimer | CudaTimer, case: RandomCase, copy_rate: float) -> Row:
    timing = timer.measure(case)
    ours = timing.seconds["warpfold"]
    peers = [seconds for name, seconds in timing.seconds.items() if name != "warpfold"]
    return Row(
        size=case.group,
        call=str(case),
        operation=case.operation,
        dtype=case.dtype,
        layout=case.layout,
        exact=case.exact,
        seconds=timing.seconds,
        share=case.traffic / ours / copy_rate,
        lead=min(peers) / ours if peers else None,
        right=is_right(case, timing.inputs, timing.results),
        plan=timing.plan,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300, help="calls of each size; default: 300")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, help="default: medium on the CPU, else all")
    parser.add_argument("--filter", default="", help="run only the calls that match, such as '^var.*stored'")
    parser.add_argument("--worst", type=int, default=8, help="calls in each list of the worst; default: 8")
    parser.add_argument("--json", type=Path, help="write each call's row here, one to a line")
    parser.add_argument("--picture", type=Path, help="draw the distribution here")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    timer = CpuTimer() if arguments.device == "cpu" else CudaTimer()
    title = f"Random calls, seed {arguments.seed}: {timer.description}"
    print(title)
    rows: list[Row] = []
    try:
        for size in arguments.sizes or (["medium"] if arguments.device == "cpu" else SIZES):
            copy_rate = timer.copy_rate(size)
            print(f"{size}: a copy reads and writes {copy_rate / 1e9:.1f} GB/s", flush=True)
            for case in sorted(draw_cases(arguments.seed, size, arguments.count), key=pool_key):
                if re.search(arguments.filter, str(case)):
                    try:
                        rows.append(measure(timer, case, copy_rate))
                    except Exception as error:
                        raise RuntimeError(f"failed on {case}") from error
    finally:
        if arguments.json:
            arguments.json.write_text("".join(f"{json.dumps(asdict(row))}\n" for row in rows))

    random_report.print_worst(rows, arguments.worst)
    random_report.print_summary(rows, LOSING_LEAD[arguments.device])
    if arguments.picture:
        random_report.draw(rows, title, arguments.picture)
    wrong = [row for row in rows if not row.right]
    for row in wrong:
        print(f"WRONG: {row.call}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
