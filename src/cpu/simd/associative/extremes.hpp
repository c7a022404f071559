// The least and greatest value and their places, for any kind of keys. They serve min, max, minmax, all, any,
// argmin and argmax.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/associative/associative_fold.hpp"
#include "cpu/simd/associative/keys.hpp"
#include "cpu/simd/associative/one_extreme.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Where a row may end early, its first block is short.
template <class Keys>
WARPFOLD_INLINE std::int64_t end_of_block(std::int64_t first, std::int64_t length) {
  const int vectors = Keys::saturates && first == 0 ? 4 : block_vectors;
  return lesser<std::int64_t>(first + vectors * lanes_of<typename Keys::word>, length);
}

template <class Keys>
class range_fold {
  using words = typename Keys::words;

 public:
  using element = typename Keys::word;
  using op = ops::minmax<element>;
  struct partial {
    words low;
    words high;
  };

  WARPFOLD_INLINE explicit range_fold(const kernel_options& options)
      : keys_(options.input_type),
        wants_low_(options.op != reduction::max && options.op != reduction::any &&
                   options.op != reduction::argmax),
        wants_high_(options.op != reduction::min && options.op != reduction::all &&
                    options.op != reduction::argmin) {}

  [[nodiscard]] WARPFOLD_INLINE partial empty() const { return {repeat(keys_.top()), ~repeat(keys_.top())}; }

  template <int N>
  WARPFOLD_INLINE void add(partial& total, const element* first, std::int64_t step, int /*place*/) const {
    total = merge(total, tree<N>(first, step));
  }

  WARPFOLD_INLINE void widen(const partial& total, std::int64_t /*first_index*/,
                             states_of<op, element>& to) const {
    write_vector(to.template get_member<0>().lane, total.low);
    write_vector(to.template get_member<1>().lane, total.high);
  }

  // Every lane of the result holds a range that has the wanted ends of the block's.
  [[nodiscard]] WARPFOLD_INLINE partial of_block(const row_view<element>& row, std::int64_t first,
                                                 std::int64_t end) const {
    if constexpr (has_one_extreme<Keys>) {
      if (wants_low_ != wants_high_) {
        const words extreme = keys_.of(one_extreme<Keys>(keys_, wants_high_).of_block(row, first, end));
        return {extreme, extreme};
      }
    }
    const partial range = add_block(*this, row, first, end, row.values[first]);
    return {combine_lanes<Keys::lower>(range.low), combine_lanes<Keys::higher>(range.high)};
  }

  [[nodiscard]] WARPFOLD_INLINE state_of<op> of_row(const row_view<element>& row,
                                                    std::int64_t /*first_index*/) const {
    state_of<op> range{keys_.top(), static_cast<element>(~keys_.top())};
    for (std::int64_t first = 0, end = 0; first < row.length && !is_final(range); first = end) {
      end = end_of_block<Keys>(first, row.length);
      const partial block = of_block(row, first, end);
      range = op{}.combine(range, {block.low[0], block.high[0]});
    }
    return range;
  }

  [[nodiscard]] WARPFOLD_INLINE bool is_final(const state_of<op>& range) const {
    return Keys::saturates && (!wants_low_ || range.min != 0) && (!wants_high_ || range.max == 0);
  }

  // Writes values of the input's type, or bools where the keys are of truth.
  static void finish(const kernel_options& options, const std::byte* columns, std::int64_t packs,
                     const finished_results& results) {
    const range_fold fold(options);
    const finished_results to = results;  // Stores cannot alias a local copy.
    for (std::int64_t p = 0; p < packs; ++p) {
      const auto& range = reinterpret_cast<const states_of<op, element>*>(columns)[p];
      const words low = read_vector<element>(range.template get_member<0>().lane);
      const words high = read_vector<element>(range.template get_member<1>().lane);
      fold.write(to.first, p, fold.wants_low_ ? low : high, {low, high});
      if (fold.wants_low_ && fold.wants_high_) fold.write(to.second, p, high, {low, high});
    }
  }

 private:
  WARPFOLD_INLINE static partial merge(const partial& left, const partial& right) {
    return {Keys::lower(left.low, right.low), Keys::higher(left.high, right.high)};
  }

  template <int N>
  WARPFOLD_INLINE partial tree(const element* first, std::int64_t step) const {
    if constexpr (N == 1) {
      const words keys = keys_.of(read_vector<element>(first));
      return {keys, keys};
    } else {
      const partial left = tree<N / 2>(first, step);  // Apart, so that the loads go forwards.
      return merge(left, tree<N / 2>(first + N / 2 * step, step));
    }
  }

  WARPFOLD_INLINE void write(void* results, std::int64_t pack, words keys, const partial& range) const {
    constexpr int lanes = lanes_of<element>;
    words values = keys_.value_of(keys);
    if constexpr (requires { keys_.nan_bits(); }) {
      const words is_nan = (range.high > keys_.top()) | (~range.low > keys_.top());
      values = is_nan ? repeat(keys_.nan_bits()) : values;
    }
    if constexpr (Keys::saturates) {
      write_low_bytes<element>(static_cast<std::uint8_t*>(results) + pack * lanes, values);
    } else {
      write_vector(static_cast<element*>(results) + pack * lanes, values);
    }
  }

  Keys keys_;
  bool wants_low_;
  bool wants_high_;
};

template <class Keys>
class arg_fold {
  using words = typename Keys::words;

 public:
  using element = typename Keys::word;
  using op = arg_extreme<std::int64_t>;
  struct partial {
    words rank;
    words place;
  };

  WARPFOLD_INLINE explicit arg_fold(const kernel_options& options)
      : range_(options), keys_(options.input_type), flip_(options.op == reduction::argmin ? -1 : 0) {}

  // If no value beats this, the first has this rank.
  [[nodiscard]] WARPFOLD_INLINE partial empty() const { return {repeat(lowest<element>), words{}}; }

  template <int N>
  WARPFOLD_INLINE void add(partial& best, const element* first, std::int64_t step, int place) const {
    const partial winner = tournament<N>(first, step);
    best = better(best, {winner.rank, winner.place + static_cast<element>(place)});
  }

  WARPFOLD_INLINE void widen(const partial& best, std::int64_t first_index,
                             states_of<op, element>& to) const {
    alignas(vector_bytes) element ranks[lanes];
    alignas(vector_bytes) element places[lanes];
    write_vector(ranks, best.rank);
    write_vector(places, best.place);
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < lanes; ++i) to.set(i, {ranks[i], first_index + places[i]});
  }

  // Ranges cost less than places, so they choose the one block that is searched, or in which places are kept.
  [[nodiscard]] WARPFOLD_INLINE state_of<op> of_row(const row_view<element>& row,
                                                    std::int64_t first_index) const {
    if (row.length == 0) return op{}.identity();
    if (Keys::saturates && row.length >= lanes) {
      // The first vector often holds a value that no other can beat.
      const words is_best = keys_.rank(read_vector<element>(row.values), flip_) == 0;
      if (any_true(is_best)) return {0, first_index + first_true<element>(is_best)};
    }
    if constexpr (has_one_extreme<Keys>) {
      if (row.length >= tuning::vectors_in_searched_row * lanes) {
        const block best = best_block(row);
        return {best.rank, first_index + one_extreme<Keys>::find(row, best.start, best.value)};
      }
    }
    const bool is_one_block = has_one_extreme<Keys> || end_of_block<Keys>(0, row.length) == row.length;
    const std::int64_t chosen = is_one_block ? 0 : best_block(row).start;
    const std::int64_t end = end_of_block<Keys>(chosen, row.length);
    // The filler must come after the value that it copies, so a last block takes at least a vector.
    const std::int64_t last = greater<std::int64_t>(end - lanes, 0);
    const std::int64_t first = lesser(chosen, last);
    const partial best = add_block(*this, row, first, end, row.values[first]);
    const words rank = combine_lanes<Keys::higher>(best.rank);
    const words places = best.rank == rank ? best.place : repeat(highest<element>);
    const words place = combine_lanes<ordered_keys<element>::lower>(places);
    const std::int64_t start = lesser<std::int64_t>(first + place[0] * lanes, last);
    return {rank[0], first_index + start + first_true<element>((best.rank == rank) & (best.place == place))};
  }

  [[nodiscard]] WARPFOLD_INLINE bool is_final(const state_of<op>& best) const {
    return Keys::saturates && best.key == 0;
  }

 private:
  static constexpr int lanes = lanes_of<element>;
  static_assert(tuning::vectors_in_searched_row <= block_vectors);

  struct block {
    std::int64_t start;
    element rank;
    element value;  // Its bits, where the keys have `one_extreme`.
  };

  // The first block that holds a best value.
  [[nodiscard]] WARPFOLD_INLINE block best_block(const row_view<element>& row) const {
    block best{0, lowest<element>, row.values[0]};
    for (std::int64_t first = 0, end = 0; first < row.length && !is_final({best.rank, 0}); first = end) {
      end = end_of_block<Keys>(first, row.length);
      const auto [low, high] = range_.of_block(row, first, end);
      const element rank =
          Keys::higher(keys_.rank(keys_.value_of(low), flip_), keys_.rank(keys_.value_of(high), flip_))[0];
      const bool wins = rank > best.rank;
      best = {wins ? first : best.start, greater(best.rank, rank),
              wins ? keys_.value_of(low)[0] : best.value};
    }
    return best;
  }

  // `left` is the earlier, and so wins a tie.
  WARPFOLD_INLINE static partial better(const partial& left, const partial& right) {
    const words right_wins = right.rank > left.rank;
    return {right_wins ? right.rank : left.rank, right_wins ? right.place : left.place};
  }

  // A tree, since each comparison of a chain would wait for the one before.
  template <int N, int First = 0>
  WARPFOLD_INLINE partial tournament(const element* first, std::int64_t step) const {
    if constexpr (N == 1) {
      return {keys_.rank(read_vector<element>(first + First * step), flip_), repeat<element>(First)};
    } else {
      const partial left = tournament<N / 2, First>(first, step);
      return better(left, tournament<N / 2, First + N / 2>(first, step));
    }
  }

  range_fold<Keys> range_;
  Keys keys_;
  element flip_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
