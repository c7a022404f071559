#!/usr/bin/env bash
# Usage: compute_sanitizer.sh BIN [TOOL...]
# Runs every kernel family under compute-sanitizer's four tools, or those named. BIN holds the test programs.
#   JOBS        how many jobs share the GPU at once. The default is one for each core.
#   TOURS       "short" runs only the short tours, which reach every family. They come first in any case.
#   TIME_LIMIT  the seconds after which running jobs are ended and no others start.
# The exit status is 1 if a job failed, and otherwise 2 if the limit left some unfinished.
set -euo pipefail

bin=$1
shift
(($# > 0)) || set -- memcheck racecheck initcheck synccheck
command -v compute-sanitizer >/dev/null || {
  echo "compute-sanitizer was not found. It comes with the CUDA toolkit." >&2
  exit 1
}

# A job is one line: the tool, the size of call to plan for, the program and the filter.
together() { echo "$tool ${3:-usual} $1 $2"; }

# One job for each test that matches.
apart() {
  local tests test
  tests=$("$bin/$1" --gtest_list_tests --gtest_filter="$2" | awk '/^[^ ]/ { suite = $1 } /^  / { print suite $1 }')
  for test in ${tests:?no test of $1 matches $2}; do together "$1" "$test" "${3:-}"; done
}

short_tours() {
  apart warpfold_hardening_tests 'KernelTour.*/cuda'
  together warpfold_kernel_tests 'Collectives.Items*:Scans.Warps*:Accumulator.*'
}

# These take the same families through more types, layouts and options.
long_tours() {
  apart warpfold_tests 'Tour.*/cuda'
  for size in medium large; do
    apart warpfold_tests 'Tour.Rows/cuda:Tour.Columns/cuda:Tour.*Axes/cuda' "$size"
  done
  apart warpfold_group_tests 'GroupTour.*/cuda'
  apart warpfold_row_tests 'RowTour.*/cuda:Elementwise.EveryFormula*/cuda'
  for size in usual large; do together warpfold_matmul_tests 'MatmulTour.*/cuda' "$size"; done
  together warpfold_tests 'CheckOffsets.*/cuda:Recurrence.Aligned*/cuda:Recurrence.EachArrayMisaligned/cuda'
  together warpfold_exact_tests 'ExactAccumulator.Adds*/cuda:ExactAccumulator.SpecialValues*/cuda'
  together warpfold_exact_tests 'ExactField.*/cuda-*.Labels*'
  together warpfold_kernel_tests 'Scans.Select*:Garbage*'
  if [[ $tool != memcheck ]]; then
    # One element type is enough for the slow tools, since the others run the same kernels.
    together warpfold_kernel_tests 'DeviceReduce/1.*:DeviceScan/1.*'
    return
  fi
  together warpfold_kernel_tests 'DeviceReduce/*:DeviceScan/*'
  # Bad offsets, windows, groups and edges give meaningless results, so they promise only to stay in bounds.
  together warpfold_tests 'Unchecked*/cuda:Recurrence.BadOffsets*/cuda'
  together warpfold_group_tests 'Unchecked*/cuda'
}

# Prints one line, and after a failure the job's output too. A job that passes no test, as without a GPU, fails.
run_job() {
  local start=$EPOCHSECONDS log outcome=passed status=0 limit=0 room=()
  log=$(mktemp -p "$logs")
  if [[ -n $deadline ]] && (((limit = deadline - start) <= 0)); then
    status=124
  else
    # synccheck leaves too little room for the mbarriers of the kernels that use clusters, and then fails the launch.
    [[ $1 != synccheck ]] || room=(--num-cuda-barriers 1024)
    WARPFOLD_TEST_PLANS=$2 timeout --kill-after=2 "$limit" compute-sanitizer --tool "$1" --error-exitcode 1 \
      "${room[@]}" --print-limit 10 "$bin/$3" --gtest_brief=1 --gtest_filter="$4" >"$log" 2>&1 || status=$?
  fi
  # A job that was ended may have found a fault before that.
  if [[ -n $deadline ]] && ((status != 0 && EPOCHSECONDS >= deadline)) && ! grep -qE '^=+ +at |Race reported|: Failure$' "$log"; then
    outcome=unfinished
  elif ((status != 0)) || ! grep -q 'PASSED *\] [1-9]' "$log"; then
    outcome=FAILED
  fi
  {
    flock 9
    printf '%-10s %4d s  %s\n' "$outcome" $((EPOCHSECONDS - start)) "$*"
    [[ $outcome != FAILED ]] || cat "$log"
    echo "$outcome" >&9
  } 9>>"$logs/outcomes"
}

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
deadline=${TIME_LIMIT:+$((EPOCHSECONDS + TIME_LIMIT))}
export -f run_job
export bin logs deadline

{
  for tool; do short_tours; done
  [[ ${TOURS:-} == short ]] || for tool; do long_tours; done
} >"$logs/jobs"
xargs --arg-file="$logs/jobs" --max-lines=1 --max-procs="${JOBS:-$(nproc)}" bash -c 'run_job "$@"' job

sort "$logs/outcomes" | uniq -c
! grep -q FAILED "$logs/outcomes" || exit 1
! grep -q unfinished "$logs/outcomes" || exit 2
