#!/usr/bin/env bash
# Usage: check_exports.sh LIBRARY HEADER...
# The library must export the functions that the headers declare, and nothing else.
set -euo pipefail

declared=$(sed -nE 's/^WF_API .*[ *](wf_[a-z_]+)\(.*/\1/p' "${@:2}" | sort)
exported=$(nm --dynamic --defined-only --format=just-symbols "$1" | sort)
diff --unified=0 --label declared --label exported <(echo "$declared") <(echo "$exported")
echo "$1 exports the $(wc -l <<<"$declared") functions of ${*:2}"
