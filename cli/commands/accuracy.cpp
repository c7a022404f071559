#include "commands/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "commands/ladder.hpp"
#include "io/output_file.hpp"
#include "ladder/harness/accuracy.hpp"
#include "ladder/harness/check.hpp"
#include "ladder/harness/inputs.hpp"
#include "ladder/report/summary.hpp"
#include "output/print.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

struct data_set {
  std::string name;
  std::string title;
  std::vector<std::int64_t> sizes;
  std::function<std::vector<float>(std::int64_t count, std::uint64_t seed)> draw;
  int most_inputs;  // One input's error is partly luck, so small sizes get several.
};

std::vector<data_set> data_sets(const accuracy_request& request, const ladder::machine& host) {
  if (request.file) {
    std::vector<float> values = read_floats(*request.file, host, ladder::summing_rungs());
    ladder::require_summable(ladder::sample(values));
    const std::int64_t count = std::ssize(values);
    const auto draw = [values = std::move(values)](std::int64_t, std::uint64_t) { return values; };
    return {{*request.file, "The values of " + *request.file, {count}, draw, 1}};
  }
  host.require_room(std::ranges::max(request.sizes), ladder::summing_rungs());
  return {{"uniform", "Uniform from 0 to 1", request.sizes, ladder::uniform_values, 16},
          {"cancelling", "Cancelling (pairs x and -x, and a single 0.001, shuffled)", request.sizes,
           ladder::cancelling_values, 16}};
}

std::string count_text(std::uint64_t size) {
  return size >= 1024 && std::has_single_bit(size) ? fmt::format("2^{}", std::countr_zero(size))
                                                   : std::to_string(size);
}

}  // namespace

void run_accuracy(const accuracy_request& request) {
  std::optional<output_file> file;
  if (request.csv) file.emplace(*request.csv);
  const ladder::machine host(ladder::summing_rungs());
  const std::vector<data_set> sets = data_sets(request, host);
  const ladder::error_survey survey(host);
  const std::vector<std::string> names = survey.names();

  print("Errors against the exact sum: the root mean square over the inputs of each size\n");
  print(fmt::format("{}: {}\n", host.gpu ? "GPU" : "No GPU, so its rungs are left out", host.gpu_text));
  ladder::table csv = {"", {"data", "count", "inputs", "method", "error", "absolute_error"}};
  for (const data_set& data : sets) {
    ladder::table relative = {data.title + ": relative error", {"values"}, {{"inputs"}}};
    ladder::table absolute = {data.title + ": absolute error", {"values"}};
    for (const std::string& method : names) {
      relative.rows.push_back({method});
      absolute.rows.push_back({method});
    }
    for (const std::int64_t size : data.sizes) {
      const status_line doing(fmt::format("summing {} {} values", count_text(size), data.name));
      const int inputs = static_cast<int>(std::clamp<std::int64_t>((1 << 24) / size, 1, data.most_inputs));
      const std::vector<ladder::sum_error> errors = survey.errors(
          inputs, [&](int trial) { return data.draw(size, request.seed * data.most_inputs + trial); });
      relative.headings.push_back(count_text(size));
      absolute.headings.push_back(count_text(size));
      relative.rows[0].push_back(std::to_string(inputs));
      for (std::size_t i = 0; i < names.size(); ++i) {
        relative.rows[i + 1].push_back(ladder::error_text(errors[i].relative));
        absolute.rows[i].push_back(ladder::error_text(errors[i].absolute));
        csv.rows.push_back({data.name, std::to_string(size), std::to_string(inputs), names[i],
                            fmt::format("{:.9g}", errors[i].relative),
                            fmt::format("{:.9g}", errors[i].absolute)});
      }
    }
    print(fmt::format("\n{}\n{}", ladder::to_text(relative), ladder::to_text(absolute)));
  }
  if (!file) return;
  file->write(ladder::to_csv(csv));
  file->commit();
}

}  // namespace warpfold::cli
