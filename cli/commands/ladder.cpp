#include "commands/ladder.hpp"

#include <algorithm>
#include <filesystem>

#include "io/failure.hpp"
#include "io/npy.hpp"
#include "ladder/harness/inputs.hpp"
#include "ladder/harness/measure.hpp"
#include "ladder/harness/sources.hpp"
#include "ladder/kernel/compile.hpp"
#include "ladder/kernel/diagnose.hpp"
#include "ladder/report/page.hpp"
#include "ladder/report/summary.hpp"
#include "output/print.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

namespace fs = std::filesystem;

// The command that calls one rung once, on the same input.
std::vector<std::string> once_command(const ladder_request& request, const ladder::rung& step) {
  std::vector<std::string> words = {
      fs::read_symlink("/proc/self/exe"), "ladder", "--once", fmt::format("--seed={}", request.seed),
      request.file ? fs::absolute(*request.file).string() : fmt::format("--size={}", request.size)};
  if (step.kernel == nullptr) {
    words.push_back(fmt::format("--rungs={}", step.name));
  } else {
    // The profiler runs each kernel dozens of times, some of them slowly.
    const int seconds = std::min(100 * request.time_limit, longest_time_limit);
    words.insert(words.end(), {"--kernel=" + step.kernel->file, fmt::format("--time-limit={}", seconds)});
  }
  return words;
}

void add_profiles(const ladder_request& request, ladder::findings& run) {
  const auto ran_on_gpu = [](const ladder::row& line) { return line.measured && line.step.on_gpu(); };
  if (std::ranges::none_of(run.rows, ran_on_gpu)) {
    run.notes.emplace_back("Not profiled: no rung ran on a GPU");
    return;
  }
  std::error_code fault;
  const bool created = fs::create_directories(request.reports, fault);
  if (fault) {
    run.notes.push_back(fmt::format("Not profiled: cannot create {}: {}", request.reports, fault.message()));
    return;
  }
  for (ladder::row& line : run.rows) {
    if (!ran_on_gpu(line)) continue;
    const status_line shown(fmt::format("profiling {}", line.step.name));
    try {
      line.profile =
          ladder::profile(once_command(request, line.step), fs::path(request.reports) / line.step.name);
    } catch (const ladder::no_profiler& reason) {
      run.notes.push_back(fmt::format("Not profiled: {}", reason.what()));
      break;
    } catch (const ladder::unavailable& reason) {
      run.notes.push_back(fmt::format("{} was not profiled: {}", line.step.name, reason.what()));
    }
  }
  if (std::ranges::any_of(run.rows, [](const ladder::row& line) { return line.profile.has_value(); })) {
    run.notes.push_back(fmt::format("Nsight Compute's reports are in {}", request.reports));
  } else if (created) {
    fs::remove(request.reports, fault);
  }
}

void run_once(ladder::bench& bench, const ladder::rung& step) {
  try {
    print(fmt::format("{}: {}\n", step.name, bench.run_once(step)));
  } catch (const ladder::unavailable& reason) {
    if (step.kernel != nullptr) fail("{} compiled, but was not run: {}", step.kernel->file, reason.what());
    print(fmt::format("{}: not run: {}\n", step.name, reason.what()));
  } catch (const ladder::kernel_fault& fault) {
    fail("{} compiled, but failed: {}. {}", step.kernel->file, fault.what(), fault.advice);
  }
}

}  // namespace

std::vector<float> read_floats(const std::string& path, const ladder::machine& host,
                               std::span<const ladder::rung> steps) {
  const host_array array = read_npy(path);
  const std::int64_t count = array.values.size();
  if (count == 0) fail("{} holds no values; give it at least one", path);
  host.require_room(count, steps);
  return visit_dtype(array.values.dtype(), [&]<class T>(std::type_identity<T>) {
    // A file's bools may be any byte.
    using stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    const auto* const first = static_cast<const stored*>(array.values.data());
    std::vector<float> values(count);
    std::transform(first, first + count, values.begin(),
                   [](stored value) { return static_cast<float>(static_cast<T>(value)); });
    return values;
  });
}

void run_ladder(const ladder_request& request) {
  if (request.starter) {
    print(ladder::source_of("kernel/starter.cu"));
    return;
  }
  // A path that cannot be written fails before the work, not after it.
  for (const auto& path : {request.csv, request.html}) {
    if (path && !fs::is_fifo(*path)) const output_file trial(*path);
  }
  std::vector<ladder::rung> steps = request.rungs;
  std::optional<ladder::own_kernel> kernel;
  if (request.kernel) steps.insert(steps.begin(), ladder::own_rung());
  const ladder::machine host(steps);
  if (!request.file) host.require_room(request.size, steps);
  std::vector<float> values = request.file ? read_floats(*request.file, host, steps)
                                           : ladder::uniform_values(request.size, request.seed);
  const std::int64_t count = std::ssize(values);
  ladder::bench bench(host, std::move(values), request.seed);
  if (request.kernel) steps[0].kernel = &kernel.emplace(*request.kernel, host, request.time_limit);
  if (request.once) {
    for (const ladder::rung& step : steps) run_once(bench, step);
    return;
  }

  const std::string origin =
      request.file ? "from " + *request.file : fmt::format("uniform from 0 to 1, seed {}", request.seed);
  ladder::findings run = {fmt::format("{} float32 value{}, {}", count, count == 1 ? "" : "s", origin), count,
                          host};
  for (const ladder::rung& step : steps) {
    const status_line shown(fmt::format("measuring {}", step.name));
    run.rows.push_back(bench.measure(step));
  }
  run.measure_ceilings();
  if (request.profile) add_profiles(request, run);

  print(ladder::to_text(run));
  const auto save = [](const std::string& path, const std::string& text) {
    output_file file(path);
    file.write(text);
    file.commit();
  };
  if (request.csv) save(*request.csv, ladder::to_csv(run));
  if (request.html) save(*request.html, ladder::to_html(run));
  run.require_right();
}

}  // namespace warpfold::cli
