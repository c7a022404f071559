// Reading a range of one output's values, in any layout, into the table.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/terms.cuh"
#include "warpfold/device/plan/indexer.hpp"

namespace warpfold::detail {

// A lane's vectors in one array. A vector past the end is replaced by the last one.
template <class Index>
struct batch_vectors {
  const unsigned char* body;
  Index step;  // In bytes.
  bool packed;
  int first;  // This and the next two count positions in the body.
  int gap;
  int last;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return body + std::int64_t{k == 0 ? first : lesser(first + k * gap, last)} * step + j * step;
  }
};

// Reads the positions [first, first + count) of the output at `origin`. They are a head, a body of whole
// vectors, and a tail. The output's groups in all the warps take turns, and the loads of a group's lanes lie
// side by side.
template <class Terms>
class exact_reader {
  static constexpr int vector = Terms::batch.vector;
  static constexpr int loads = Terms::batch.loads;

 public:
  WARPFOLD_DEVICE exact_reader(const typename Terms::input& from, const indexer& index,
                               const segmented_axis& segments, lane_groups groups, const offset_set& origin,
                               std::int64_t first, int count)
      : from_(from),
        index_(index),
        segments_(segments),
        groups_(groups),
        origin_(origin),
        first_(first),
        count_(count) {
    // The body starts where the input is aligned. With several reduced axes, or in a group, there is no body.
    if (index.run_length().value() != index.length() || segments.map.order.exists()) return;
    WARPFOLD_ROLLED
    while (index.step().input == 1 && head_ < count && !is_packed(operand::input)) ++head_;
    body_ = (count - head_) & -vector;
  }

  WARPFOLD_DEVICE void add_to(Terms& terms) const {
    add_head_and_tail(terms);
    const bool is_plain =
        from_.arrays[operand::input].element_bytes == Terms::widest_bytes && !from_.skip_nan &&
        !from_.arrays[operand::mask].exists() && is_packed(operand::input) &&
        (!Terms::input::is_paired || (is_packed(operand::partner) &&
                                      from_.arrays[operand::partner].element_bytes == Terms::widest_bytes));
    if (is_plain) {
      add_plain_body(terms);
    } else {
      add_body(terms);
    }
  }

 private:
  WARPFOLD_DEVICE static int warp() { return static_cast<int>(threadIdx.x) / warp_size; }
  WARPFOLD_DEVICE static int warps() { return static_cast<int>(blockDim.x) / warp_size; }

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* body_of(operand which) const {
    return from_.arrays[which].address(component(origin_, which) +
                                       component(index_.step(), which) * (first_ + head_));
  }

  [[nodiscard]] WARPFOLD_DEVICE bool is_packed(operand which) const {
    const int vector_bytes = vector * from_.arrays[which].element_bytes;
    return component(index_.step(), which) == 1 &&
           (reinterpret_cast<std::uintptr_t>(body_of(which)) & (vector_bytes - 1)) == 0;
  }

  // Adds this lane's batches. `vectors_in(operand, first, gap, last)` says where one lies.
  template <class Source, class VectorsIn>
  WARPFOLD_DEVICE void add_batches(Terms& terms, const Source& from, const VectorsIn& vectors_in) const {
    const int gap = vector << groups_.shift;
    const int turn = loads * gap;
    WARPFOLD_ROLLED
    for (int at = warp() * turn + rank_in_group(groups_) * vector; at < body_; at += warps() * turn) {
      typename Terms::value values[vector * loads];
      std::uint32_t kept = from.template read<vector, loads>(
          values, [&](operand which) { return vectors_in(which, at, gap, body_ - vector); });
      if (at + turn - gap >= body_) kept &= (1U << ((body_ - at + gap - 1) >> groups_.shift & -vector)) - 1;
      terms.add(values, kept);
    }
  }

  // The usual case: aligned, unmasked, and of the widest type, all of which is then known at compile time.
  WARPFOLD_DEVICE void add_plain_body(Terms& terms) const {
    const unsigned char* const x = body_of(operand::input);
    const unsigned char* const y = body_of(operand::partner);
    add_batches(terms, Terms::plain_input(from_), [&](operand which, auto... positions) {
      return batch_vectors<int>{which == operand::input ? x : y, Terms::widest_bytes, true, positions...};
    });
  }

  WARPFOLD_DEVICE void add_body(Terms& terms) const {
    add_batches(terms, from_, [&](operand which, auto... positions) {
      const std::int64_t step = component(index_.step(), which) * from_.arrays[which].element_bytes;
      return batch_vectors<std::int64_t>{body_of(which), step, is_packed(which), positions...};
    });
  }

  // Each of these values is located on its own. A lane that runs out reads its first value again, and leaves
  // it out. The last warp goes first, since it has the least of the body.
  WARPFOLD_DEVICE void add_head_and_tail(Terms& terms) const {
    const int lanes = groups_.size();
    const int count = count_ - body_;
    WARPFOLD_ROLLED
    for (int at = (warps() - 1 - warp()) * vector * lanes + rank_in_group(groups_); at < count;
         at += warps() * vector * lanes) {
      typename Terms::value values[vector];
      std::uint32_t kept = 0;
      WARPFOLD_UNROLL
      for (int j = 0; j < vector; ++j) {
        const bool exists = at + j * lanes < count;
        const int item = exists ? at + j * lanes : at;
        const std::int64_t position = first_ + (item < head_ ? item : item + body_);
        const offset_set place = origin_ + index_.position(segments_.position_of(position));
        const std::uint32_t counts =
            from_.template read<1>(values + j, from_.runs_from(place, index_.step()));
        kept |= exists ? (counts & 1) << j : 0;
      }
      terms.add(values, kept);
    }
  }

  const typename Terms::input& from_;
  const indexer& index_;
  const segmented_axis& segments_;
  lane_groups groups_;
  const offset_set& origin_;
  std::int64_t first_;
  int count_;
  int head_ = 0;
  int body_ = 0;
};

}  // namespace warpfold::detail
