// `--by`: sorting rows by key, through temporary files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/temporary_file.hpp"

namespace warpfold::cli {

struct groups {
  std::string title;                  // The name of the keys' column.
  std::vector<std::string> keys;      // In numeric order if all are numbers, else in that of their bytes.
  std::vector<std::int64_t> offsets;  // Of each key's rows, and then of the end.
};

// Holds the distinct keys in memory, and nothing for each row.
class group_sorter {
 public:
  // The key of the next row.
  void add(const std::string& key);

  // Copies the rows of `from` to `to` in the order of their keys. Rows of one key keep their order.
  groups sort(temporary_file& from, temporary_file& to, std::size_t row_bytes);

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;  // Keys are numbered as they first appear.
  std::vector<std::int64_t> counts_;
  std::size_t key_bytes_ = 0;
  temporary_file row_keys_;
};

}  // namespace warpfold::cli
