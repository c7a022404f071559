#!/usr/bin/env bash
# Usage: build_wheel.sh PYTHON FOLDER [PIP_OPTION...]
# Leaves in FOLDER one manylinux wheel for Python 3.12 and newer. PYTHON is such an interpreter, with auditwheel.
set -euo pipefail
python=$1 folder=$2
shift 2
readonly most_bytes=100000000 # PyPI's limit.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$scratch/plain" \
  --config-settings={wheel.py-api=cp312,cmake.define.WARPFOLD_REQUIRE_NOTICES=ON} "$@" \
  "$(dirname "${BASH_SOURCE[0]}")/.."
# This chooses the oldest manylinux tag that the binaries allow, and fails if there is none.
PATH=$(dirname "$python"):$PATH "$python" -m auditwheel repair --wheel-dir "$scratch/tagged" \
  "$scratch"/plain/*-cp312-abi3-*.whl

wheel=$(echo "$scratch"/tagged/*.whl)
if bytes=$(stat --format=%s "$wheel") && ((bytes > most_bytes)); then
  echo "The wheel has $bytes bytes, and an index takes $most_bytes; build it for fewer architectures." >&2
  exit 1
fi
mkdir -p "$folder"
rm -f "$folder"/warpfold-*.whl
mv --verbose "$wheel" "$folder"
