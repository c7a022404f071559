#!/usr/bin/env bash
# Usage: compare.sh LIB ARM_BUILD
# Compares the results of the library in LIB with those of the build for 64-bit Arm, which qemu runs.
set -euo pipefail
lib=$(realpath "$1") arm=$2 here=$(dirname "${BASH_SOURCE[0]}")

c++ -std=c++20 -I"$here/../../include" "$here/fingerprints.cpp" -L"$lib" -Wl,-rpath,"$lib" -lwarpfold -o "$arm/native"
"$arm/native" >"$arm/native.txt"
qemu-aarch64 -L /usr/aarch64-linux-gnu "$arm/fingerprints" >"$arm/arm.txt"

# The first line names the instruction set.
[[ $(head -n 1 "$arm/arm.txt") == NEON ]] || { echo "The build for Arm lacks Highway, and so NEON." >&2 && exit 1; }
diff <(tail -n +2 "$arm/native.txt") <(tail -n +2 "$arm/arm.txt")
echo "$(($(wc -l <"$arm/arm.txt") - 1)) results have the same bits with NEON as with $(head -n 1 "$arm/native.txt")."
