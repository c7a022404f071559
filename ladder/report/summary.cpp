#include "ladder/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ladder {
namespace {

// Rungs under one title do the same work on the same device, so they can be compared.
std::string title_of(const rung& step) {
  if (step.is_scan()) return "Scans on the GPU";
  if (step.work == task::row_sums) return "Sums of rows on the GPU";
  return step.on_gpu() ? "Sums on the GPU" : "Sums on the CPU";
}

double share_of_best(const findings& run, const row& line) {
  double best = 0;
  for (const row& other : run.rows) {
    if (other.measured && other.measured->is_right() && title_of(other.step) == title_of(line.step))
      best = std::max(best, other.measured->bandwidth);
  }
  return best == 0 ? NAN : line.measured->bandwidth / best;
}

double share_of_ceiling(const findings& run, const row& line) {
  return line.measured->bandwidth / (line.step.on_gpu() ? run.gpu_ceiling : run.cpu_ceiling);
}

double registers_of(const row& line) {
  if (line.measured->registers) return *line.measured->registers;
  return line.profile ? static_cast<double>(line.profile->registers) : NAN;
}

std::string check_text(const measurement& found) {
  if (found.lost_updates && !found.is_right()) return "loses updates";
  return found.is_right() ? "ok" : found.accuracy.within ? "WRONG on integers" : "WRONG";
}

// With at least three significant digits, and no exponent.
std::string figure(double value) {
  if (std::isnan(value)) return "-";
  return fmt::format("{:.{}f}", value, value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2);
}

std::string whole(double value) { return std::isnan(value) ? "-" : fmt::format("{:.0f}", value); }
std::string percent(double value) { return std::isnan(value) ? "-" : fmt::format("{:.1f}%", value); }

std::string counter_text(const counter& meaning, double value) {
  if (meaning.kind == counter::percent) return percent(value);
  if (meaning.kind == counter::nanoseconds) return figure(value / 1e3);
  return value >= 1e6 ? figure(value / 1e6) + "M" : value >= 1e4 ? figure(value / 1e3) + "k" : whole(value);
}

std::vector<std::string> result_cells(const findings& run, const row& line) {
  const std::string rung_name(line.step.name);
  if (!line.measured) return {rung_name, line.remark()};
  const measurement& found = *line.measured;
  return {rung_name,
          figure(found.time.device_seconds * 1e6),
          figure(line.step.on_gpu() ? found.time.host_seconds * 1e6 : NAN),
          figure(found.bandwidth / 1e9),
          percent(100 * share_of_best(run, line)),
          percent(100 * share_of_ceiling(run, line)),
          whole(registers_of(line)),
          error_text(found.accuracy.error),
          error_text(found.accuracy.tolerance),
          found.repeatable ? "yes" : "no",
          check_text(found)};
}

table counter_table(const findings& run) {
  table cells = {"Counters of each rung's longest kernel", {"rung"}};
  for (const counter& meaning : all_counters) cells.headings.emplace_back(meaning.heading);
  for (const row& line : run.rows) {
    if (!line.profile) continue;
    std::vector<std::string>& text = cells.rows.emplace_back(1, std::string(line.step.name));
    for (std::size_t i = 0; i < std::size(all_counters); ++i)
      text.push_back(counter_text(all_counters[i], line.profile->values[i]));
  }
  return cells;
}

std::string in_full(double value) { return std::isnan(value) ? "" : fmt::format("{:.9g}", value); }

std::vector<std::string> csv_cells(const findings& run, const row& line) {
  std::vector<std::string> text = {std::string(line.step.name), std::string(name(line.step.group)),
                                   line.step.on_gpu() ? "cuda:0" : "cpu", std::to_string(run.count)};
  if (!line.measured) {
    text.push_back(line.remark());
    return text;
  }
  const measurement& found = *line.measured;
  text.insert(text.end(), {check_text(found), found.repeatable ? "true" : "false"});
  for (const double value : {found.time.device_seconds * 1e6, found.time.host_seconds * 1e6,
                             found.bandwidth / 1e9, share_of_best(run, line), share_of_ceiling(run, line),
                             registers_of(line), found.accuracy.error, found.accuracy.tolerance})
    text.push_back(in_full(value));
  if (line.profile) std::ranges::transform(line.profile->values, std::back_inserter(text), in_full);
  if (!line.profile) text.resize(text.size() + std::size(all_counters));
  if (found.lost_updates) text.push_back(std::to_string(*found.lost_updates));
  return text;
}

}  // namespace

std::string error_text(double error) { return error == 0 ? "0" : fmt::format("{:.1e}", error); }

std::vector<std::string> setting_of(const findings& run) {
  const auto ceiling = [](double bandwidth) { return "; SAXPY " + figure(bandwidth / 1e9) + " GB/s"; };
  std::vector<std::string> lines = {"Input: " + run.input_text};
  if (!run.host.gpu_text.empty()) {
    lines.push_back((run.host.gpu ? "GPU: " : "No GPU: ") + run.host.gpu_text +
                    (run.gpu_ceiling > 0 ? ceiling(run.gpu_ceiling) : ""));
  }
  if (run.cpu_ceiling > 0) lines.push_back("CPU: " + run.host.cpu_text + ceiling(run.cpu_ceiling));
  return lines;
}

std::vector<std::string> notes_of(const findings& run) {
  std::vector<std::string> notes;
  for (const row& line : run.rows) {
    if (!line.advice.empty()) notes.push_back(fmt::format("{}: {}", line.step.name, line.advice));
    if (!line.measured || !line.measured->lost_updates) continue;
    const std::int64_t lost = *line.measured->lost_updates;
    notes.push_back(fmt::format("{} races on purpose. Summing ones, it kept {} of {} updates and lost {}.",
                                line.step.name, run.count - lost, run.count, lost));
  }
  notes.insert(notes.end(), run.notes.begin(), run.notes.end());
  return notes;
}

std::vector<table> tables_of(const findings& run) {
  std::vector<table> tables;
  for (const row& line : run.rows) {
    if (tables.empty() || tables.back().title != title_of(line.step)) {
      tables.push_back({title_of(line.step),
                        {"rung", "µs", "host µs", "GB/s", "of best", "of SAXPY", "registers", "error",
                         "tolerance", "same bits", "check"}});
    }
    tables.back().rows.push_back(result_cells(run, line));
  }
  if (table counted = counter_table(run); !counted.rows.empty()) tables.push_back(std::move(counted));
  return tables;
}

std::string to_text(const findings& run) {
  std::string text;
  for (const std::string& line : setting_of(run)) text.append(line) += '\n';
  for (const table& cells : tables_of(run)) text.append("\n").append(to_text(cells));
  const std::vector<std::string> notes = notes_of(run);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text.append(note) += '\n';
  return text;
}

std::string to_csv(const findings& run) {
  table cells = {
      "",
      {"rung", "family", "device", "count", "check", "same_bits", "microseconds", "host_microseconds",
       "gb_per_second", "share_of_best", "share_of_saxpy", "registers", "error", "tolerance"}};
  for (const counter& meaning : all_counters) cells.headings.emplace_back(meaning.key);
  cells.headings.emplace_back("lost_updates");
  for (const row& line : run.rows)
    cells.rows.emplace_back(csv_cells(run, line)).resize(cells.headings.size());
  return to_csv(cells);
}

}  // namespace ladder
