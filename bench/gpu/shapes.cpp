#include "gpu/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

namespace bench {
namespace {

// The row lengths of a real sparse matrix, or none if the data is not at hand.
std::vector<std::int64_t> sparse_row_lengths() {
  const char* const folder = std::getenv("WARPFOLD_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  std::ifstream file(std::string(folder != nullptr ? folder : "") + "/sparse/rajat01.mtx");
  std::vector<std::int64_t> lengths;
  for (std::string line; std::getline(file, line);) {
    std::size_t row = 0;
    if (!(std::istringstream(line) >> row)) continue;
    if (lengths.empty()) {
      lengths.resize(row);  // The first line that is no comment gives the size.
    } else {
      ++lengths.at(row - 1);
    }
  }
  return lengths;
}

}  // namespace

std::vector<std::int64_t> swept_lengths(bool quick) {
  std::set<std::int64_t> lengths = {2,   3,    4,    8,    16,    33,    64,      100,
                                    256, 1000, 1025, 4096, 16384, 50257, 1 << 20, 1 << 26};
  if (!quick) {
    lengths.insert({5, 6, 7, 10, 12, 1 << 18, 1'000'003, 1 << 22, 1 << 24, 20'000'003});
    for (std::int64_t power = 16; power <= 1 << 16; power *= 2) {
      lengths.insert({power, power + 1, power * 3 / 2});
      if (power <= 1024) lengths.insert(power - 1);
    }
  }
  return {lengths.begin(), lengths.end()};
}

void for_each_segmentation(std::int32_t count, const std::function<void(const segmentation&)>& use) {
  const auto draw = [&](const std::string& name, std::int32_t total, auto next_length) {
    segmentation made{name, {0}};
    for (std::int64_t end = 0; end < total;) {
      end = std::min<std::int64_t>(end + next_length(end), total);
      made.offsets.push_back(static_cast<std::int32_t>(end));
    }
    use(made);
  };
  std::mt19937_64 random(1);  // Every run times the same work.
  for (const int length : {4, 32, 256, 4096, 1 << 22})
    draw("length " + std::to_string(length), count, [&](auto) { return length; });
  draw("power law", count, [&](auto) {
    return static_cast<std::int64_t>(
        std::min(std::pow(1 - std::generate_canonical<double, 53>(random), -1 / 1.1), 1e9));
  });
  draw("one giant", count, [&](std::int64_t start) { return start == count / 1024 * 256 ? count / 2 : 256; });
  draw("mostly empty", count / 2, [&](auto) {
    const std::uint64_t bits = random();
    return bits % 10 == 0 ? static_cast<std::int64_t>(bits >> 58) + 1 : 0;
  });
  if (const std::vector<std::int64_t> lengths = sparse_row_lengths(); !lengths.empty()) {
    draw("rajat01 tiled", count,
         [&, row = std::size_t{0}](auto) mutable { return lengths[row++ % lengths.size()]; });
  }
}

}  // namespace bench
