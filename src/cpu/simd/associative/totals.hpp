// Counts of values that are not zero, and sums of integers of up to 32 bits. A block's total fits in lanes
// that are no wider than the values for a count, and twice as wide for a sum.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/simd/associative/associative_fold.hpp"
#include "cpu/simd/associative/keys.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The totals of the first and the second half of a vector's lanes, in a type twice as wide.
template <class Narrow>
struct half_totals {
  vector<Narrow> low;
  vector<Narrow> high;
};

template <class Narrow, class Partial>
WARPFOLD_INLINE void spill(Narrow* to, const Partial& total) {
  if constexpr (requires { total.low; }) {
    write_vector(to, total.low);
    write_vector(to + lanes_of<Narrow>, total.high);
  } else {
    write_vector(to, total);
  }
}

// What the two have in common. A partial holds one `Narrow` for each lane.
template <class T, class Narrow, class Partial>
struct total_fold {
  using element = T;
  using op = ops::sum<std::int64_t>;
  using partial = Partial;
  static constexpr int lanes = lanes_of<T>;

  WARPFOLD_INLINE static partial empty() { return partial{}; }

  WARPFOLD_INLINE static void widen(const partial& total, std::int64_t /*first_index*/,
                                    states_of<op, T>& to) {
    Narrow totals[lanes];
    spill(totals, total);
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < lanes; ++i) to.set(i, totals[i]);
  }

  template <class Fold>
  WARPFOLD_INLINE static std::int64_t total_of(const Fold& fold, const row_view<T>& row) {
    constexpr std::int64_t block_length = block_vectors * lanes;
    std::int64_t total = 0;
    for (std::int64_t first = 0; first < row.length; first += block_length) {
      Narrow totals[lanes];
      spill(totals, add_block(fold, row, first, lesser(first + block_length, row.length), T{0}));
      std::conditional_t<sizeof(Narrow) == 8, std::int64_t, std::int32_t> sum = 0;
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) sum += totals[i];
      total += sum;
    }
    return total;
  }
};

template <class Word, class Count = std::make_unsigned_t<Word>>
class count_fold : public total_fold<Word, Count, vector<Count>> {
 public:
  WARPFOLD_INLINE explicit count_fold(const kernel_options& options) : keys_(options.input_type) {}

  // The key of a zero is -1.
  template <int N>
  WARPFOLD_INLINE void add(vector<Count>& total, const Word* first, std::int64_t step, int /*place*/) const {
    total += repeat<Count>(N);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k)
      total += reinterpret_cast<vector<Count>>(keys_.of(read_vector<Word>(first + k * step)));
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t of_row(const row_view<Word>& row,
                                                    std::int64_t /*first_index*/) const {
    return this->total_of(*this, row);
  }

 private:
  truth_keys<Word> keys_;
};

template <class T,
          class Narrow = std::conditional_t<sizeof(T) == 1, std::int16_t,
                                            std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>>
struct small_sum_fold : total_fold<T, Narrow, half_totals<Narrow>> {
  WARPFOLD_INLINE explicit small_sum_fold(const kernel_options& /*options*/) {}

  template <int N>
  WARPFOLD_INLINE static void add(half_totals<Narrow>& total, const T* first, std::int64_t step,
                                  int /*place*/) {
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) {
      const T* from = first + k * step;
      total.low += __builtin_convertvector((read_vector<T, vector_bytes / 2>(from)), vector<Narrow>);
      total.high += __builtin_convertvector((read_vector<T, vector_bytes / 2>(from + lanes_of<Narrow>)),
                                            vector<Narrow>);
    }
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t of_row(const row_view<T>& row,
                                                    std::int64_t /*first_index*/) const {
    return this->total_of(*this, row);
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
