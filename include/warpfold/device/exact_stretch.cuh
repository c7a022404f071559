// Reading a stretch of one output's values, in any layout, into the table.
#pragma once

#include <cstdint>

#include "warpfold/device/exact_terms.cuh"

namespace warpfold::detail {

// A lane reads its values in packs of 16 bytes, and this many at once.
template <class Terms>
struct exact_batch {
  static constexpr int pack = 16 / sizeof(typename Terms::input::elements_type::widest);
  static constexpr int packs = Terms::input::is_paired ? 2 : 4;
  static constexpr int size = packs * pack;
};

// A lane's packs in one array. Any that would lie past the last is that one again.
template <class Index>
struct batch_packs {
  const unsigned char* body;
  Index step;  // In bytes.
  bool packed;
  int first;  // Positions in the body, as is `gap` between packs.
  int gap;
  int last;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return body + std::int64_t{k == 0 ? first : lesser(first + k * gap, last)} * step + j * step;
  }
};

// Positions [first, first + count) of the output at `origin`. That output's groups in all warps take turns,
// and their members' loads lie side by side.
template <class Terms>
class exact_stretch {
  using batch = exact_batch<Terms>;
  using element = typename Terms::input::elements_type::widest;

 public:
  WARPFOLD_DEVICE exact_stretch(const typename Terms::input& from, const indexer& index, lane_groups groups,
                                const offset_set& origin, std::int64_t first, int count)
      : from_(from), index_(index), groups_(groups), origin_(origin), first_(first), count_(count) {
    // Whole packs start where the input is aligned. Several reduced axes have none.
    if (index.run_length().value() != index.length()) return;
    WARPFOLD_ROLLED
    while (index.step().input == 1 && head_ < count && !is_packed(operand::input)) ++head_;
    body_ = (count - head_) & -batch::pack;
  }

  WARPFOLD_DEVICE void add_to(Terms& terms) const {
    add_edges(terms);
    const bool plain = from_.arrays[operand::input].element_bytes == sizeof(element) && !from_.skip_nan &&
                       from_.arrays[operand::mask].data == nullptr && is_packed(operand::input) &&
                       (!Terms::input::is_paired || is_packed(operand::partner));
    if (plain) {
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
    const int pack_bytes = batch::pack * from_.arrays[which].element_bytes;
    return component(index_.step(), which) == 1 &&
           (reinterpret_cast<std::uintptr_t>(body_of(which)) & (pack_bytes - 1)) == 0;
  }

  // Adds this lane's batches. `packs_in(operand, first, gap, last)` says where one lies.
  template <class Source, class PacksIn>
  WARPFOLD_DEVICE void add_batches(Terms& terms, const Source& from, const PacksIn& packs_in) const {
    const int gap = batch::pack << groups_.shift;
    const int turn = batch::packs * gap;
    WARPFOLD_ROLLED
    for (int at = warp() * turn + groups_.member() * batch::pack; at < body_; at += warps() * turn) {
      typename Terms::value values[batch::size];
      std::uint32_t kept = from.template read<batch::pack, batch::packs>(
          values, [&](operand which) { return packs_in(which, at, gap, body_ - batch::pack); });
      if (at + turn - gap >= body_)
        kept &= (1U << ((body_ - at + gap - 1) >> groups_.shift & -batch::pack)) - 1;
      terms.add(values, kept);
    }
  }

  // The usual case, with all that is known about it fixed at compile time.
  WARPFOLD_DEVICE void add_plain_body(Terms& terms) const {
    const unsigned char* const x = body_of(operand::input);
    const unsigned char* const y = body_of(operand::partner);
    const auto elements = from_.elements.at_widest();
    add_batches(terms, source<decltype(from_.elements.at_widest()), Terms::input::is_paired>{{}, elements},
                [&](operand which, auto... positions) {
                  return batch_packs<int>{which == operand::input ? x : y, sizeof(element), true,
                                          positions...};
                });
  }

  WARPFOLD_DEVICE void add_body(Terms& terms) const {
    add_batches(terms, from_, [&](operand which, auto... positions) {
      const std::int64_t step = component(index_.step(), which) * from_.arrays[which].element_bytes;
      return batch_packs<std::int64_t>{body_of(which), step, is_packed(which), positions...};
    });
  }

  // What lies before and after the body, each value found on its own. A lane that runs out reads its first
  // again, and leaves it out. The last warp starts, since it has the least of the body.
  WARPFOLD_DEVICE void add_edges(Terms& terms) const {
    const int lanes = groups_.size();
    const int count = count_ - body_;
    WARPFOLD_ROLLED
    for (int at = (warps() - 1 - warp()) * batch::pack * lanes + groups_.member(); at < count;
         at += warps() * batch::pack * lanes) {
      typename Terms::value values[batch::pack];
      std::uint32_t kept = 0;
      WARPFOLD_UNROLL
      for (int j = 0; j < batch::pack; ++j) {
        const bool exists = at + j * lanes < count;
        const int item = exists ? at + j * lanes : at;
        const offset_set place = origin_ + index_.position(first_ + (item < head_ ? item : item + body_));
        const std::uint32_t counts =
            from_.template read<1>(values + j, from_.runs_from(place, index_.step()));
        kept |= exists ? (counts & 1) << j : 0;
      }
      terms.add(values, kept);
    }
  }

  const typename Terms::input& from_;
  const indexer& index_;
  lane_groups groups_;
  const offset_set& origin_;
  std::int64_t first_;
  int count_;
  int head_ = 0;
  int body_ = 0;
};

}  // namespace warpfold::detail
