// What every suite of the benchmark shares: its settings, and the table that it adds rows to.
#pragma once

#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

struct row {
  std::string group;  // Rows that are summed up together, such as "float32 rows".
  std::string op;
  std::string dtype;
  std::string shape;
  double bytes = 0;    // The least traffic that the work needs.
  double seconds = 0;  // Ours, for one call.
  double ceiling = 0;  // Bytes a second of a plain read, or of a copy, in the same run.
  std::string peer;    // Empty if there is none.
  double peer_seconds = 0;
  double error = 0;       // Relative, against a more precise result.
  std::string plan = {};  // Empty on the CPU.
  bool correct = false;   // The answer that was timed was checked, and right.
};

class report {
 public:
  report(const std::string& csv_path, std::string filter, bool quick);

  // Whether to run only a few cases of each kind.
  [[nodiscard]] bool quick() const { return quick_; }
  // Whether the filter matches "group op dtype shape".
  [[nodiscard]] bool wants(const row& planned) const;

  void note(std::string_view text);
  void add(const row& measured);

  // Prints each group's worst case and geometric mean. False if an answer was wrong.
  [[nodiscard]] bool finish() const;

 private:
  std::ofstream csv_;
  std::string filter_;
  bool quick_;
  std::vector<row> rows_;
};

// A static one of these adds a suite to the program.
struct suite {
  suite(std::string name, std::function<void(report&)> run) noexcept;
};

struct named_suite {
  std::string name;
  std::function<void(report&)> run;
};
std::vector<named_suite>& suites();

}  // namespace bench
