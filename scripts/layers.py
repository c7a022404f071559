"""The rule that includes point one way: a layer includes only itself and the layers before it."""

import posixpath
import re
from collections.abc import Iterator, Mapping

MPI, NCCL = "include/warpfold/mpi.hpp", "include/warpfold/nccl.hpp"
FRONT_DOORS = (*(f"include/warpfold/warpfold.{suffix}" for suffix in ("h", "hpp", "cuh")), MPI, NCCL)
KERNELS = tuple(f"include/warpfold/{name}" for name in ("warp", "block", "device"))

# Lowest first.
LAYERS = (
    "include/warpfold/warpfold.h",
    "include/warpfold/core",
    "include/warpfold/ops",
    "include/warpfold/exact",
    "include/warpfold/device/plan",
    *KERNELS,
    "include/warpfold/host",
    "include/warpfold/warpfold.hpp",
    "include/warpfold/warpfold.cuh",
    MPI,
    NCCL,
    "src/builtin",
    "src/plan",
    "src/cpu",
    "src/cuda",
    "src/api",
)

# These see the library as its users do, through the front doors.
CLIENTS = ("cli", "python", "examples", "ladder")

# What the host compiler must be able to build on a machine without the CUDA toolkit.
PLAIN_CPP = frozenset(LAYERS) - {*KERNELS, "include/warpfold/warpfold.cuh", NCCL, "src/cuda"} | {
    "cli",
    "python",
}

# It includes libcu++ only for NVRTC, which has no other standard library.
STANDARD_LIBRARY = "include/warpfold/core/standard.hpp"

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')
TOOLKIT_HEADER = re.compile(
    r"cuda|cub/|thrust/|nv/|nvtx|nccl|cooperative_groups|crt/|(driver|vector|builtin)_types|device_\w+\.h$"
)


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS + CLIENTS if f"{path}/".startswith(f"{layer}/")), None)


def includes(path: str, sources: Mapping[str, str]) -> Iterator[tuple[int, str, str | None]]:
    """Yields each include's line, its text, and the project's file that it means, if any."""
    roots = (posixpath.dirname(path), path.split("/")[0], "include", "src", ".")
    for number, line in enumerate(sources[path].splitlines(), start=1):
        if match := INCLUDE.match(line):
            candidates = (posixpath.normpath(posixpath.join(root, match[1])) for root in roots)
            yield number, match[1], next((file for file in candidates if file in sources), None)


def objection(layer: str, target: str) -> str | None:
    """Why a file in `layer` may not include the project's file `target`."""
    other = layer_of(target)
    if other == layer or (layer, other) == ("cli", "ladder"):
        return None
    if layer in CLIENTS and other not in FRONT_DOORS:
        return "may use only the front doors"
    if layer in LAYERS and other not in LAYERS[: LAYERS.index(layer)]:
        return "may include only the layers before it"
    if layer in PLAIN_CPP and other not in PLAIN_CPP:
        return "must build without the CUDA toolkit"
    if (layer, other) == ("src/cuda", "src/cpu"):
        return "may not include its sibling back end"
    return None


def violations(path: str, sources: Mapping[str, str]) -> Iterator[str]:
    """Yields a message for each bad include in `path`. `sources` maps every source's path to its text."""
    layer = layer_of(path)
    if layer is None:
        if path.startswith(("include/", "src/")):
            yield f"{path}: is in no layer; add its folder to scripts/layers.py"
        return
    for number, text, target in includes(path, sources):
        # The CUDA back end's interface is plain C++, so that it can be absent.
        if layer == "src/api" and target in ("src/cuda/backend.hpp", "src/cuda/streams.hpp"):
            continue
        if path == STANDARD_LIBRARY and text.startswith("cuda/std/"):
            continue
        if target is not None:
            if reason := objection(layer, target):
                yield f"{path}:{number}: includes {text}, but {layer} {reason}"
        elif layer in PLAIN_CPP and TOOLKIT_HEADER.match(text):
            yield f"{path}:{number}: includes {text}, but {layer} must build without the CUDA toolkit"
