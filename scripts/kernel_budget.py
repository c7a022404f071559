#!/usr/bin/env python3
"""Checks the compiled kernels of a library: no hot one spills registers, and all of them keep to a size.

The budget holds for sm_90 and nvcc 13.0. Compile time grows with the size, so raise it only for kernels that
have earned their place in a measurement.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

MAX_INSTRUCTIONS = 2_050_000
INSTRUCTION_BYTES = 16

# The kernels behind the commonest calls, without a mask. One spill can cost them half of their speed.
HOT = re.compile(
    "|".join(
        [
            r"^reduce_(rows|columns|tiles|direct|segment_tiles)_kernel<"
            r".*, (sum|dot|minmax|arg_extreme)<float>, result_writer",
            r"^sum_segment_vectors_kernel<",
            r"^scan_kernel<row_scan<",
            r"^scan_staged_kernel<.*, (sum|flipped_max)<",
            r"^compact_kernel<.*packed_picker",
            r"^exact_table_kernel<exact_terms<(4096|8192)u",  # float32 and float64.
            r"^exact_table_kernel<exact_terms<3072u, \(exact_kind\)1",  # Sums of 16-bit floats.
        ]
    )
)

CODE_SECTION = re.compile(r"\s*\w+\s+\w+\s+(\w+)\s.*PROGBITS.* \.text\.(\S+)")


@dataclass
class Kernel:
    name: str
    instructions: int
    spills: int = 0  # The instructions that store or reload a spilled register.


def read_kernels(dump: Iterable[str]) -> list[Kernel]:
    """Parses the lines of `cuobjdump --dump-elf`."""
    kernels: dict[str, Kernel] = {}
    described = ""
    for line in dump:
        if line.startswith(".nv.info."):
            described = line.removeprefix(".nv.info.").strip()
        elif "SpillRefill" in line:
            kernels[described].spills += 1
        elif section := CODE_SECTION.match(line):
            kernels[section[2]] = Kernel(section[2], int(section[1], 16) // INSTRUCTION_BYTES)
    return list(kernels.values())


def demangle(kernels: list[Kernel]) -> None:
    """Gives each kernel its C++ name, without namespaces and parameters."""
    names = "\n".join(kernel.name for kernel in kernels)
    plain = subprocess.check_output(["c++filt", "--no-params"], input=names, text=True)
    for kernel, name in zip(kernels, plain.splitlines(), strict=True):
        kernel.name = re.sub(r"(\w+|\(anonymous namespace\))::", "", name)


def violations(kernels: list[Kernel]) -> Iterator[str]:
    hot = [kernel for kernel in kernels if HOT.search(kernel.name)]
    if not hot:
        yield "found no hot kernel; is the library built for sm_90?"
    for kernel in hot:
        if kernel.spills > 0:
            yield f"{kernel.name} spills registers in {kernel.spills} instructions"
    total = sum(kernel.instructions for kernel in kernels)
    if total > MAX_INSTRUCTIONS:
        yield f"the kernels have {total:,} instructions, and the budget is {MAX_INSTRUCTIONS:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--list", action="store_true", help="print each kernel's instructions and spills")
    arguments = parser.parse_args()
    command = ["cuobjdump", "--dump-elf", "--gpu-architecture", "sm_90", arguments.library]
    kernels = read_kernels(subprocess.check_output(command, text=True).splitlines())
    demangle(kernels)
    if arguments.list:
        for kernel in kernels:
            print(f"{kernel.instructions:6} {kernel.spills:4} {kernel.name}")
    print(f"{len(kernels)} kernels, {sum(kernel.instructions for kernel in kernels):,} instructions")
    sys.exit("\n".join(violations(kernels)) or None)


if __name__ == "__main__":
    main()
