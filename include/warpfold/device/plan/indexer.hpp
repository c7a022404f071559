// A layout in the form that is passed to a kernel. It turns a logical index into an offset in each operand.
#pragma once

#include <cstdint>

#include "warpfold/core/divider.hpp"
#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

template <operand_list List>
class basic_indexer {
 public:
  template <class Layout>
  explicit basic_indexer(const Layout& shape)
      : outputs_(index_count(shape.kept)),
        length_(index_count(shape.reduced)),
        kept_rank_(shape.kept.size()) {
    for (const auto* axes : {&shape.kept, &shape.reduced}) {
      for (const auto& each : *axes) axes_[rank_++] = {divider<std::int64_t>(each.extent), each.stride};
    }
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t outputs() const { return outputs_; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t length() const { return length_; }

  // The offsets of an output and of its first value.
  [[nodiscard]] WARPFOLD_INLINE List output(std::int64_t index) const { return locate(0, kept_rank_, index); }
  // The offsets of the value at a logical position, from the output's first value.
  [[nodiscard]] WARPFOLD_INLINE List position(std::int64_t index) const {
    return locate(kept_rank_, rank_, index);
  }

  // The stride and the extent of the innermost reduced axis.
  [[nodiscard]] WARPFOLD_INLINE const List& step() const { return axes_[rank_ - 1].stride; }
  [[nodiscard]] WARPFOLD_INLINE const divider<std::int64_t>& run_length() const {
    return axes_[rank_ - 1].extent;
  }

 private:
  [[nodiscard]] WARPFOLD_INLINE List locate(int begin, int end, std::int64_t index) const {
    List at{};
    WARPFOLD_ROLLED
    for (int i = end - 1; i > begin; --i) {
      const auto [outer, inner] = axes_[i].extent.divide(index);
      at = at + axes_[i].stride * inner;
      index = outer;
    }
    return begin < end ? at + axes_[begin].stride * index : at;
  }

  struct indexed_axis {
    divider<std::int64_t> extent;
    List stride;
  };

  std::int64_t outputs_;
  std::int64_t length_;
  int kept_rank_;
  int rank_ = 0;
  indexed_axis axes_[max_rank + 1];  // A call that reduces no axis gets one more, of extent 1.
};

using indexer = basic_indexer<offset_set>;

}  // namespace warpfold::detail
