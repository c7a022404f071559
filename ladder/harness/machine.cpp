#include "ladder/harness/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <warpfold/warpfold.hpp>

namespace ladder {
namespace {

constexpr double gibibyte = 1 << 30;

void require(std::int64_t count, double needed, double available, std::string_view place) {
  if (needed <= available) return;
  throw std::runtime_error(fmt::format("{} values need {:.1f} GiB, but {} is {:.1f} GiB; use a smaller size",
                                       count, needed / gibibyte, place, available / gibibyte));
}

}  // namespace

machine::machine(std::span<const rung> steps) {
  const warpfold::device_info cpu = warpfold::describe(warpfold::device_id::cpu());
  cpu_text = fmt::format("{}, {} thread{}", cpu.name, cpu.compute_units, cpu.compute_units == 1 ? "" : "s");
  if (std::ranges::none_of(steps, &rung::on_gpu)) return;
  try {
    const warpfold::device_info card = warpfold::describe(warpfold::device_id::cuda());
    gpu = query_gpu();
    gpu_text = fmt::format("{}, {}, {} multiprocessors, {} MiB of L2, CUB {}.{}.{}", card.name, card.target,
                           gpu->multiprocessors, gpu->l2_bytes >> 20, gpu->cub_version / 100000,
                           gpu->cub_version / 100 % 1000, gpu->cub_version % 100);
  } catch (const warpfold::error& fault) {
    gpu_text = fault.what();
  }
}

std::size_t machine::rotation_bytes(const rung& step) const {
  return step.on_gpu() ? 8 * gpu->l2_bytes : std::size_t{256} << 20;
}

void machine::require_room(std::int64_t count, std::span<const rung> steps) const {
  const double bytes = static_cast<double>(count) * sizeof(float);
  const bool scans = gpu && std::ranges::any_of(steps, &rung::is_scan);
  const bool has_kernel =
      std::ranges::any_of(steps, [](const rung& step) { return step.group == family::yours; });
  if (gpu) {
    // A rotation can round up to twice its least size. A scan has a second one for its results, and a user's
    // kernel as much scratch.
    const double copies = std::max(bytes, 16.0 * static_cast<double>(gpu->l2_bytes));
    require(count, copies * (scans || has_kernel ? 2 : 1) + static_cast<double>(scratch_bytes(count)),
            static_cast<double>(gpu->free_bytes), "the GPU's free memory");
  }
  // The values, the integers, the float16 values or a rotation, and two results of a scan.
  require(count, bytes * (scans ? 5 : 3),
          static_cast<double>(warpfold::describe(warpfold::device_id::cpu()).memory_bytes),
          "the CPU's memory");
}

}  // namespace ladder
