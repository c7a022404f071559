"""Records the installed release into a folder. The tests describe today's build with the same functions."""

import base64
import inspect
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import warpfold

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
OPERATIONS = {
    "sums": ["sum", "mean"],
    "products": ["dot", "sum_of_squares", "norm"],
    "moments": ["sum", "mean", "var", "std", "sum_of_squares", "norm"],
}
PICKLE_PROTOCOLS = (0, 2, 4, 5)


def public_names():
    """Each object of the package under its name, such as `ExactSum.add`."""
    names = {name: getattr(warpfold, name) for name in [*warpfold.__all__, "__version__"]}
    for name in warpfold.distributed.__all__:
        names[f"distributed.{name}"] = getattr(warpfold.distributed, name)
    for name, member in inspect.getmembers(warpfold.ExactSum):
        if not name.startswith("_"):
            names[f"ExactSum.{name}"] = member
    return names


def parameters_of(function):
    """The name, kind and default of each, where None stands for no default."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def help_of(*command):
    program = Path(warpfold._core.__file__).parent / "bin" / "warpfold"
    return subprocess.check_output([program, *command, "--help"], text=True)


def flags_of(*command):
    spellings = re.findall(r"^ {2,6}(-[\w-]+(?:, *-[\w-]+)*)", help_of(*command), re.MULTILINE)
    return sorted(re.findall(r"-[\w-]+", " ".join(spellings)))


def interface():
    commands = ", ".join(re.findall(r"^  (\w+(?:, \w+)*)", help_of(), re.MULTILINE)).split(", ")
    names = public_names().items()
    return {
        "python": {name: parameters_of(each) if callable(each) else None for name, each in names},
        "command": {command: flags_of(*command.split()) for command in ["", *commands]},
    }


def results_of(total):
    """As text, which keeps every bit of a number and the sign of a zero."""
    results = {}
    for operation in OPERATIONS[total.kind]:
        for dtype in (None, "float64"):
            result = total.result(operation, dtype=dtype)
            results[f"{operation} as {result.dtype}"] = repr(result.item())
    return results


def samples():
    """Values over each type's whole range, and then each state that only the header can hold."""
    random = np.random.default_rng(1)
    yield "random", random.integers(2, size=99).astype(bool)
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        yield "random", random.integers(limits.min, limits.max, 99, dtype, endpoint=True)
    for dtype in FLOATS:
        limits = ml_dtypes.finfo(dtype)
        exponents = random.integers(limits.minexp - limits.nmant, limits.maxexp // 2 - 4, 99)
        yield "random", np.ldexp(random.uniform(-1, 1, 99), exponents).astype(dtype)
    for values in ([], [-0.0], [1, np.nan], [1, np.inf], [1, -np.inf], [np.inf, -np.inf], [3e38, 3e38]):
        yield str(values), np.array(values, "float32")


def accumulators():
    for label, values in samples():
        for kind in OPERATIONS:
            total = warpfold.ExactSum(values.dtype, kind)
            total.add(values, values[::-1] if kind == "products" else None)
            pickles = {protocol: pickle.dumps(total, protocol) for protocol in PICKLE_PROTOCOLS}
            yield {
                "kind": kind,
                "dtype": total.dtype,
                "values": label,
                "count": total.count,
                "results": results_of(total),
                "stored": base64.b64encode(total.to_bytes()).decode(),
                "pickles": {protocol: base64.b64encode(data).decode() for protocol, data in pickles.items()},
            }


def main():
    folder = Path(sys.argv[1])
    sections = (
        f'"{section}": {{\n'
        + ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in entries.items())
        + "\n}"
        for section, entries in interface().items()
    )
    (folder / "interface.json").write_text("{" + ", ".join(sections) + "}\n")
    (folder / "accumulators.jsonl").write_text("".join(json.dumps(each) + "\n" for each in accumulators()))


if __name__ == "__main__":
    main()
