#!/usr/bin/env bash
# Usage: fetch_cccl.sh TOOLS
# The benchmark's peer is the newest CUB, and a toolkit's copy lags. This fetches it with the pip in TOOLS and
# prints its include folder, or nothing if there is none. Remove TOOLS/cccl to fetch again.
set -euo pipefail

tools=$1
if [[ ! -d $tools/cccl ]]; then
  echo "setup: installing nvidia-cuda-cccl with pip, into $tools/cccl" >&2
  if ! "$tools/bin/pip" install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
    --target "$tools/cccl" nvidia-cuda-cccl >&2; then
    echo "setup: that failed, so the benchmark will compare with the toolkit's CUB" >&2
    exit 0
  fi
fi
header=$(find "$tools/cccl" -path '*/cub/cub.cuh' -print -quit)
echo "${header%/cub/cub.cuh}"
