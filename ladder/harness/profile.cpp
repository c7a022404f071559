#include "ladder/harness/profile.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "ladder/harness/process.hpp"

namespace ladder {
namespace {

constexpr std::string_view registers_metric = "launch__registers_per_thread";

std::vector<std::string> output_of(const std::vector<std::string>& command) {
  std::vector<std::string> lines;
  try {
    const process program(command);
    while (const std::optional line = program.read_line()) lines.push_back(*line);
  } catch (const unavailable& reason) {
    throw no_profiler(reason.what() + std::string("; install Nsight Compute, and put it on PATH"));
  }
  return lines;
}

// ncu quotes every field.
std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream text(line);
  for (std::string field; text >> std::quoted(field); text.ignore()) fields.push_back(field);
  return fields;
}

// ncu groups digits with commas.
double number_in(std::string field) {
  std::erase(field, ',');
  char* end = nullptr;
  const double value = std::strtod(field.c_str(), &end);
  return end == field.c_str() ? NAN : value;
}

// The table has a line of names, one of units, and one for each kernel. Messages stand between them.
std::optional<counters> longest_kernel(const std::vector<std::string>& lines) {
  std::vector<std::string> names;
  std::optional<counters> longest;
  double most_time = 0;
  for (const std::string& line : lines) {
    if (!line.starts_with('"')) continue;
    const std::vector<std::string> fields = fields_of(line);
    if (names.empty()) names = fields;
    const auto value_of = [&](std::string_view metric) -> double {
      const std::size_t column = std::ranges::find(names, metric) - names.begin();
      return column < std::min(names.size(), fields.size()) ? number_in(fields[column]) : NAN;
    };
    if (!(value_of(time_metric) > most_time && value_of(registers_metric) > 0)) continue;
    most_time = value_of(time_metric);
    longest = counters{{}, static_cast<int>(value_of(registers_metric))};
    std::ranges::transform(all_counters, longest->values.begin(),
                           [&](const counter& wanted) { return value_of(wanted.metric) * wanted.scale; });
  }
  return longest;
}

}  // namespace

counters profile(const std::vector<std::string>& command, const std::string& report) {
  std::string metrics(registers_metric);
  for (const counter& wanted : all_counters) metrics.append(",").append(wanted.metric);
  // The clocks are left as they were for the timing. A Python rung is a child of the command.
  std::vector<std::string> words = {"ncu", "--clock-control=none", "--target-processes=all", "--set=full"};
  words.insert(words.end(), {"--metrics=" + metrics, "--force-overwrite", "--export=" + report});
  words.insert(words.end(), {"--csv", "--page=raw", "--print-units=base"});
  words.insert(words.end(), command.begin(), command.end());

  const std::vector<std::string> lines = output_of(words);
  constexpr std::string_view error_mark = "==ERROR== ";
  for (const std::string& line : lines) {
    if (line.find("ERR_NVGPUCTRPERM") != std::string::npos) {
      throw no_profiler(
          "ncu may not read the GPU's counters (ERR_NVGPUCTRPERM); run as root, or have an administrator "
          "allow it");
    }
    if (line.starts_with(error_mark)) throw unavailable("ncu: " + line.substr(error_mark.size()));
  }
  if (const std::optional found = longest_kernel(lines)) return *found;
  throw unavailable("ncu reported no kernel");
}

}  // namespace ladder
