#!/usr/bin/env bash
# Usage: compute_sanitizer.sh BIN [TOOL...]
# Runs every kernel family under compute-sanitizer's four tools, or those named. BIN holds the test programs.
set -euo pipefail

bin=$1
shift
(($# > 0)) || set -- memcheck racecheck initcheck synccheck

failed=0
# A program that skips for want of a GPU fails here.
check() {
  echo "== $1: $2"
  compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 10 "$bin/$2" --gtest_brief=1 --gtest_filter="$3" ||
    failed=1
}

for tool; do
  check "$tool" warpfold_tests 'Tour.*/cuda:CheckOffsets.*/cuda'
  for size in medium large; do
    WARPFOLD_TEST_PLANS=$size check "$tool" warpfold_tests 'Tour.Rows/cuda:Tour.Columns/cuda:Tour.*Axes/cuda'
  done
  check "$tool" warpfold_group_tests 'GroupTour.*/cuda'
  check "$tool" warpfold_row_tests 'RowTour.*/cuda:Elementwise.EveryFormula*/cuda'
  check "$tool" warpfold_matmul_tests 'MatmulTour.*/cuda'
  WARPFOLD_TEST_PLANS=large check "$tool" warpfold_matmul_tests 'MatmulTour.*/cuda'
  # Bad offsets, windows, groups and edges give meaningless results, so they promise only to stay in bounds.
  for program in warpfold_tests warpfold_group_tests; do
    [[ $tool != memcheck ]] || check memcheck "$program" 'Unchecked*/cuda'
  done
  check "$tool" warpfold_exact_tests 'ExactAccumulator.Adds*/cuda:ExactAccumulator.SpecialValues*/cuda:ExactField.*/cuda-*.Labels*'
  check "$tool" warpfold_kernel_tests 'Collectives.Items*:Scans.*:Accumulator.*:Garbage*'
  # One element type is enough for the slow tools, since the others run the same kernels.
  types=1
  [[ $tool != memcheck ]] || types='*'
  check "$tool" warpfold_kernel_tests "DeviceReduce/$types.*:DeviceScan/$types.*"
done
exit $failed
