// Whether a reduction can be done in chunks, and how.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "chunks/data_set.hpp"
#include "chunks/merger.hpp"

namespace warpfold::cli {

inline constexpr std::int64_t default_memory = std::int64_t{256} << 20;

// Why chunks cannot give the right bits in bounded memory.
struct obstacle {
  std::string reason;
  std::vector<std::string> remedies;
};

struct chunk_plan {
  // The task must be one that the library accepts for this data, which must have values.
  chunk_plan(const reduce_task& task, const data_set& data, std::vector<std::int64_t> segment_offsets,
             std::int64_t memory);

  [[nodiscard]] bool reduces(int axis) const { return ((reduced >> axis) & 1) != 0; }
  [[nodiscard]] bool ordered() const { return rule && needs_order(*rule); }

  // The axes of an array of this rank, with those that are kept first.
  [[nodiscard]] axis_order kept_first(int rank) const;
  // The order of axes in which a chunk must be laid out in memory.
  [[nodiscard]] axis_order layout(const chunk& current) const;

  std::int64_t max_values;            // In a chunk.
  std::uint64_t reduced = 0;          // A bit for each axis.
  std::vector<std::int64_t> offsets;  // Empty without segments.
  std::optional<merge_rule> rule;     // None if each output has all its values in one chunk.
  std::optional<obstacle> blocked;
};

// The most values that a chunk may have.
std::int64_t chunk_values(const data_set& data, std::int64_t memory);

}  // namespace warpfold::cli
