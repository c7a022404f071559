#!/usr/bin/env bash
# Usage: run.sh FOLDER SECONDS [READER...]
# Fuzzes each reader (npy, stored_form, table) for that long, under ASan and UBSan. FOLDER keeps the programs, what
# they have learnt, and any input that fails.
set -euo pipefail
folder=$(realpath --canonicalize-missing "$1") seconds=$2
shift 2
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

declare -A sources=(
  [npy]=$(echo cli/arrays/{copy,host_array,region}.cpp cli/io/{mapped_file,npy,npy_header,output_file,signals}.cpp)
  [stored_form]=src/api/exact/stored_form.cpp
  [table]=$(echo cli/table/*.cpp)
)

seed_npy() {
  printf '\x93NUMPY\x01\x00\x46\x00%-69s\n%048d' "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }" 0 >rows
  printf '\x93NUMPY\x02\x00\x46\0\0\0%-69s\n%048d' "{'descr': '>i8', 'fortran_order': True, 'shape': (3, 2), }" 0 >columns
}

seed_stored_form() {
  { printf 'WFEX\x01\x00\x01\x01' && head -c 32 /dev/zero; } >empty
  { printf 'WFEX\x02\x00\x01\x01\x01\0\0\0\0\0\0\0\x02' && head -c 31 /dev/zero; } >field
}

seed_table() {
  printf '\x01k,x\n"a ""b""",1.5\n,\nc,NA\n\nTotal,"1,234.5"\n' >commas
  printf '\x02\xef\xbb\xbfTitle\r\n\r\nk;X\r\na;1,5\r\nb;-2e3\r\n' >semicolons
  printf '\x80# x y\n1 2\n9007199254740993 inf\n' >spaces
  printf '\x00\xff\xfex\0\t\0y\0\n\0%s\0\t\0\x3d\xd8\x00\xde\n\0' 1 >utf16
}

(($# > 0)) || set -- "${!sources[@]}"
for reader; do
  program=$folder/$reader
  mkdir -p "$program-corpus"
  (cd "$program-corpus" && "seed_$reader")
  # One translation unit, so that the headers are compiled once.
  read -ra files <<<"${sources[$reader]} tests/fuzz/$reader.cpp"
  printf '#include "%s"\n' "${files[@]}" | clang++-22 -x c++ - -o "$program" -std=c++20 -O1 -gline-tables-only \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY \
    -I. -Icli -Iinclude -Isrc
  "$program" "$program-corpus" -max_total_time="$seconds" -timeout=20 -max_len=1024 -artifact_prefix="$program-" \
    -verbosity=0 -print_funcs=0 -print_final_stats=1
done
