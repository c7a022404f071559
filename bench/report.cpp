#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

double share_of_ceiling(const row& r) { return r.bytes / r.seconds / r.ceiling; }
double lead_over_peer(const row& r) { return r.peer_seconds / r.seconds; }

// "worst (where), geometric mean" of a figure over the rows that have it.
std::string summary(const std::vector<row>& rows, const std::string& group, double (*figure)(const row&)) {
  const row* worst = nullptr;
  double logs = 0;
  int count = 0;
  for (const row& r : rows) {
    if (r.group != group || !(figure(r) > 0) || std::isinf(figure(r))) continue;
    if (worst == nullptr || figure(r) < figure(*worst)) worst = &r;
    logs += std::log(figure(r));
    ++count;
  }
  if (worst == nullptr) return "none";
  return fmt::format("worst {:.3f} ({} {} {}), mean {:.3f}", figure(*worst), worst->op, worst->dtype,
                     worst->shape, std::exp(logs / count));
}

}  // namespace

report::report(const std::string& csv_path, std::string filter, bool quick)
    : filter_(std::move(filter)), quick_(quick) {
  if (csv_path.empty()) return;
  csv_.open(csv_path);
  if (!csv_) throw std::runtime_error("cannot write " + csv_path);
  csv_ << "group,op,dtype,shape,bytes,microseconds,gb_per_s,share_of_ceiling,peer,peer_microseconds,error,"
          "correct,plan\n";
}

bool report::wants(const row& planned) const {
  return std::regex_search(
      fmt::format("{} {} {} {}", planned.group, planned.op, planned.dtype, planned.shape),
      std::regex(filter_));
}

void report::note(std::string_view text) {
  fmt::print("# {}\n", text);
}  // NOLINT(readability-convert-member-functions-to-static)

void report::add(const row& measured) {
  const row& r = rows_.emplace_back(measured);
  const double rate = r.bytes / r.seconds / 1e9;
  const double share = r.ceiling > 0 ? share_of_ceiling(r) : 0;
  fmt::print("{:<22} {:<15} {:<8} {:<26} {:9.2f} us {:7.1f} GB/s {:5.1f}%  error {:.0e}", r.group, r.op,
             r.dtype, r.shape, r.seconds * 1e6, rate, share * 100, r.error);
  if (!r.peer.empty()) fmt::print("  {:.3f}x {}", lead_over_peer(r), r.peer);
  fmt::print("{}\n", r.correct ? "" : "  WRONG");
  static_cast<void>(std::fflush(stdout));
  csv_ << fmt::format("\"{}\",{},{},\"{}\",{:.0f},{:.3f},{:.1f},{:.4f},{},{:.3f},{:.2e},{},\"{}\"\n", r.group,
                      r.op, r.dtype, r.shape, r.bytes, r.seconds * 1e6, rate, share, r.peer,
                      r.peer_seconds * 1e6, r.error, r.correct, r.plan)
       << std::flush;
}

bool report::finish() const {
  std::vector<std::string> groups;
  for (const row& r : rows_) {
    if (std::ranges::find(groups, r.group) != groups.end()) continue;
    groups.push_back(r.group);
    fmt::print("= {}: of the ceiling, {}; against the peer, {}\n", r.group,
               summary(rows_, r.group, share_of_ceiling), summary(rows_, r.group, lead_over_peer));
  }
  const auto wrong = std::ranges::count(rows_, false, &row::correct);
  fmt::print("= {} cases, {} wrong\n", rows_.size(), wrong);
  return wrong == 0;
}

std::vector<named_suite>& suites() {
  static std::vector<named_suite> all;
  return all;
}

suite::suite(std::string name, std::function<void(report&)> run) noexcept {
  suites().push_back({std::move(name), std::move(run)});
}

}  // namespace bench
