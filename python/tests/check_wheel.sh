#!/usr/bin/env bash
# Usage: check_wheel.sh WHEEL PYTHON...
# Uses a wheel as a stranger would, with each interpreter: in a new environment, away from the checkout.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
wheel=$(realpath "$1")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1
cd "$scratch"

for python; do
  "$python" -m venv --clear env
  env/bin/pip install --quiet "$wheel"
  env/bin/python - <<'END'
import importlib.metadata, numpy, pathlib, warpfold

assert warpfold.sum([1e30, 1, -1e30], exact=True) == 1
assert type(warpfold.sum(numpy.ones(3, "float32"), keepdims=numpy.False_)) is numpy.float32
numpy.save("values.npy", numpy.arange(5))
package = pathlib.Path(warpfold.__file__).parent
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert pathlib.Path(warpfold.get_include(), "warpfold", "warpfold.cuh").exists()
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libwarpfold" in line or "libhwy" in line}
assert loaded and all(pathlib.Path(path).is_relative_to(package) for path in loaded), loaded
assert importlib.metadata.metadata("warpfold")["License-Expression"] == "Apache-2.0"
notices = {file.name: file.read_text() for file in importlib.metadata.files("warpfold") if "licenses" in file.parts}
assert "LICENSE" in notices
of_cuda = ["cub", "libcudacxx"] if "cuda_runtime.txt" in notices else []
for name in ["nanobind", "robin_map", "libhwy-dev", *of_cuda]:
    assert "Copyright" in notices[f"{name}.txt"], name
END
  [[ $(env/bin/warpfold sum values.npy) == 10 ]]
done
env/bin/warpfold info

cmake -S "$root/tests/package/consumer" -B consumer \
  -Dwarpfold_DIR="$(env/bin/python -c 'import warpfold; print(warpfold.get_cmake_dir())')" >/dev/null
cmake --build consumer --target from_c
consumer/from_c
