#include "ladder/harness/catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>

#ifdef WARPFOLD_LADDER_CUDA
#define IF_CUDA(function) function
#else
#define IF_CUDA(function) nullptr
#endif

#ifdef WARPFOLD_LADDER_RUST
#define IF_RUST(function) function
#else
#define IF_RUST(function) nullptr
#endif

namespace ladder {
namespace {

// The depths. Adding a padding zero never rounds. A grid that fills a GPU has from 1 to 8 blocks of 256
// threads on each multiprocessor. Where a library keeps its shape to itself, the least grid that it uses is
// assumed.
double chain(double count, double /*multiprocessors*/) { return count; }
double tree(double count, double /*multiprocessors*/) { return std::ceil(std::log2(count)); }
double none(double /*count*/, double /*multiprocessors*/) { return 0; }

// A thread's loop over fours, the three adds for a four and the odd value, and the block's tree.
double one_block(double count, double blocks) { return std::ceil(count / (1024 * blocks)) + 3 + 8; }
double two_stages(double count, double multiprocessors) {
  return one_block(count, multiprocessors) + std::ceil(8 * multiprocessors / 256) + 3 + 8;
}
double block_chain(double count, double multiprocessors) {
  return one_block(count, multiprocessors) + std::min(std::ceil(count / 1024), 8 * multiprocessors);
}

// A thread's values one by one, then its share of the blocks' totals, and a tile and a tree for each.
double like_cub(double count, double multiprocessors) {
  return count / (256 * multiprocessors) + multiprocessors / 4 + 64;
}

// That many sequential sums, and the adds that join them.
template <int Chains, int Joins>
double chains(double count, double /*multiprocessors*/) {
  return std::ceil(count / Chains) + Joins;
}

// Each pass sums rows of 2^13: 32 values in a thread, and a tree over 256 threads.
double row_passes(double count, double /*multiprocessors*/) { return 40 * std::ceil(std::log2(count) / 13); }

// Up the tree, down it, and at most one uniform add for each level.
double up_and_down(double count, double multiprocessors) { return 3 * tree(count, multiprocessors); }

// Not a depth, but the number that gives Kahan's bound: a few roundings, and a term of second order.
double compensated(double count, double /*multiprocessors*/) { return 3 + 4 * count * 0x1p-24; }

using enum family;
using enum task;

constexpr rung rungs[] = {
    {"plain-add", cuda, "sum/00_plain_add.cu", IF_CUDA(sum_plain_add), tree, sum, false, false,
     /*races=*/true},
    {"atomic", cuda, "sum/01_atomic.cu", IF_CUDA(sum_atomic), chain},
    {"modulo", cuda, "sum/02_modulo.cu", IF_CUDA(sum_modulo), tree},
    {"strided", cuda, "sum/03_strided.cu", IF_CUDA(sum_strided), tree},
    {"sequential", cuda, "sum/04_sequential.cu", IF_CUDA(sum_sequential), tree},
    {"first-add", cuda, "sum/05_first_add.cu", IF_CUDA(sum_first_add), tree},
    {"shuffle", cuda, "sum/06_shuffle.cu", IF_CUDA(sum_shuffle), tree},
    {"grid-stride", cuda, "sum/07_grid_stride.cu", IF_CUDA(sum_grid_stride), two_stages},
    {"block-atomic", cuda, "sum/08_block_atomic.cu", IF_CUDA(sum_block_atomic), block_chain},
    {"cooperative", cuda, "sum/09_cooperative.cu", IF_CUDA(sum_cooperative), two_stages},
    {"warpfold", cuda, "sum/10_warpfold.cpp", IF_CUDA(sum_warpfold), tree},
    {"exact", cuda, "sum/11_exact.cpp", IF_CUDA(sum_exact), none},
    {"cub", cuda, "sum/12_cub.cu", IF_CUDA(sum_cub), like_cub},
    {"thrust", cuda, "sum/13_thrust.cu", IF_CUDA(sum_thrust), like_cub, sum, false, /*returns_to_host=*/true},
    {"rust-atomic", rust, "rust/1_atomic.rs", IF_RUST(sum_rust_atomic), chain},
    {"numba-atomic", python, "python/1_numba_atomic.py", nullptr, chain},
    {"numba-shuffle", python, "python/2_numba_shuffle.py", nullptr, tree},
    {"numba-reduce", python, "python/3_numba_reduce.py", nullptr, chains<8192, 160>},
    {"cupy-sum", python, "python/4_cupy_sum.py", nullptr, like_cub},
    {"cupy-kernel", python, "python/5_cupy_kernel.py", nullptr, chains<512, 64>},
    {"triton", python, "python/6_triton.py", nullptr, row_passes},
    {"triton-float16", python, "python/6_triton.py", nullptr, row_passes, sum, /*reads_float16=*/true},
    {"scan-sweeps", scan, "scan/1_sweeps.cu", IF_CUDA(scan_sweeps), up_and_down, exclusive_scan},
    {"scan-warpfold", scan, "scan/2_warpfold.cpp", IF_CUDA(scan_warpfold), tree, exclusive_scan},
    {"scan-cub", scan, "scan/3_cub.cu", IF_CUDA(scan_cub), chains<1024, 64>, exclusive_scan},
    {"cupy-cumsum", scan, "scan/4_cupy_cumsum.py", nullptr, chains<1024, 64>, inclusive_scan},
    {"scan-segmented", scan, "scan/5_segmented.cpp", IF_CUDA(scan_segmented), tree, segmented_scan},
    {"triton-rows", rows, "python/7_triton_rows.py", nullptr, row_passes, row_sums},
    {"cpu-sequential", cpu, "cpu/1_sequential.cpp", cpu_sequential, chain},
    {"cpu-kahan", cpu, "cpu/2_kahan.cpp", cpu_kahan, compensated},
    {"cpu-simd", cpu, "cpu/3_simd.cpp", cpu_simd, chains<32, 5>},
    {"cpu-threads", cpu, "cpu/4_threads.cpp", cpu_threads, tree},
    {"cpu-exact", cpu, "cpu/5_exact.cpp", cpu_exact, none},
};

[[noreturn]] void refuse(std::string_view unknown) {
  std::string message = std::string("'").append(unknown).append("' is not a rung; use any of");
  for (const rung& step : rungs) message.append(" ").append(step.name);
  throw std::invalid_argument(message + ", or a whole family: cuda rust python scan rows cpu");
}

}  // namespace

std::string_view name(family group) {
  constexpr std::string_view names[] = {"yours", "cuda", "rust", "python", "scan", "rows", "cpu"};
  return names[static_cast<int>(group)];
}

std::span<const rung> all_rungs() { return rungs; }

// The order of its adds is unknown, so it is allowed the error of the worst.
rung own_rung() { return {"yours", yours, "kernel/call_library.py", nullptr, chain}; }

std::vector<rung> choose_rungs(std::string_view names) {
  std::set<const rung*> chosen;
  for (std::size_t start = 0; start <= names.size();) {
    const std::string_view word = names.substr(start, names.find(',', start) - start);
    const auto matches = [word](const rung& step) {
      return word == step.name || word == name(step.group) || (word == name(python) && step.in_python());
    };
    if (std::ranges::none_of(rungs, matches)) refuse(word);
    for (const rung& step : rungs) {
      if (matches(step)) chosen.insert(&step);
    }
    start += word.size() + 1;
  }
  std::vector<rung> ordered;
  ordered.reserve(chosen.size());
  for (const rung* step : chosen) ordered.push_back(*step);
  return ordered;
}

}  // namespace ladder
