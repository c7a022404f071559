// One thread's vectors of a tile of a row: loading, folding and storing them.
//
// Values are functions from the number of a vector to its `reals`. Those past the row's end are meaningless.
// They are set all the same, since an undefined register would count as live all round a loop over rows.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/rows/team.cuh"
#include "warpfold/device/rows/vectors.cuh"
#include "warpfold/ops/sum.hpp"

namespace warpfold::detail {

// Where a team's row lies. A team past the last row computes the first one again, and stores nothing.
struct row_place {
  bool exists;
  row_offsets origin;

  WARPFOLD_DEVICE row_place(const team_work& work, std::int64_t row)
      : exists(row < work.index.outputs()), origin(work.index.output(exists ? row : 0)) {}
};

WARPFOLD_DEVICE unsigned char* address_in(const team_work& work, row_operand which, const row_offsets& origin,
                                          std::int64_t position, int element_bytes) {
  const std::int64_t offset = component(origin, which) + position * component(work.index.step(), which);
  return static_cast<unsigned char*>(work.arrays[which].data) + offset * element_bytes;
}

// A Position counts within a row. With IsPlain, every array is whole aligned vectors of T, and there is no
// mask. The steps then have no branches, so that the compiler can share and interleave their work.
template <class T, int Vectors, class Position = int, bool IsPlain = false>
class row_tile {
  using vectors = row_vectors<T>;
  using raw = typename vectors::raw;
  using reals = typename vectors::reals;
  static constexpr bool reads_elements = sizeof(T) > 2;  // Otherwise the planner picks a wider T.
  using flag_set = std::conditional_t<Vectors * vectors::width <= 32, std::uint32_t, std::uint64_t>;

 public:
  using real = typename vectors::real;
  static constexpr int width = vectors::width;

  // Loaded values, which are widened each time they are used.
  struct loaded {
    raw each[Vectors];
    WARPFOLD_DEVICE reals operator()(int k) const { return vectors::widen(each[k]); }
  };

  // The tile starts at position `start`.
  WARPFOLD_DEVICE row_tile(const team_work& work, const row_team& team, const row_place& row, Position start)
      : work_(work), team_(team), row_(row) {
    const int span = work.teams.vectors * step();
    const Position warp_start = start + team.warp * span;
    const auto in_warp =
        static_cast<int>(clamp<Position>(static_cast<Position>(work.index.length()) - warp_start, 0, span));
    first_ = warp_start + team.lane * width;
    used_ = (in_warp + step() - 1) >> (work.teams.lane_bits + log2_of(+width));
    whole_ = in_warp >> (work.teams.lane_bits + log2_of(+width));
    left_ = in_warp > 0 ? in_warp - team.lane * width : -width;
  }

  WARPFOLD_DEVICE loaded load(row_operand which) const {
    loaded values;
    const row_operand_plan& plan = work_.plan_of(which);
    const unsigned char* const first = contiguous(which);
    if (IsPlain || plan.access == row_access::aligned) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) {
        values.each[k] = count(k) > 0 ? vectors::load(first + k * step_bytes()) : raw{};
      }
    } else if (!reads_elements || plan.access == row_access::shifted) {
      load_shifted(values, plan, first);
    } else if constexpr (reads_elements) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) {
        values.each[k] = {};
        if (count(k) > 0)
          values.each[k] = bit_cast<raw>(
              vectors::read_elements(type(which), element(which, k), stride_bytes(which), count(k)));
      }
    }
    return values;
  }

  // It also remembers which values the mask leaves out, for `store`.
  WARPFOLD_DEVICE loaded load(row_operand which, real fill) {
    static_assert(Vectors * width <= 32);
    constexpr row_operand mask = row_operand::mask;
    loaded values = load(which);
    if (IsPlain || __builtin_expect(!work_.arrays[mask].exists(), 1)) return values;
    kept_ = 0;
    WARPFOLD_ROLLED
    for (int k = 0; k < used_; ++k) {
      const clamped_run<strided_run<std::int64_t>> flags = {
          {address_in(work_, mask, row_.origin, first_ + k * step(), 1), work_.index.step().mask, false},
          count(k) - 1};
      if (count(k) > 0) kept_ |= read_flags<width, 1>(flags) << (k * width);
    }
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k)
      values.each[k] = vectors::filled(values.each[k], kept_ >> (k * width), fill);
    return values;
  }

  WARPFOLD_DEVICE void prefetch_next(row_operand which) const {
    const unsigned char* const first = contiguous(which) + work_.plan_of(which).row_bytes;
    if (team_.lane == 0 && work_.plan_of(which).access != row_access::elements)
      prefetch_within(first, first + left_ * sizeof(T));
  }

  // Every row has the same parameters, so they are in the cache, and are read when they are needed.
  [[nodiscard]] WARPFOLD_DEVICE auto parameter(row_operand which, real absent) const {
    const auto* const data = static_cast<const unsigned char*>(work_.arrays[which].data);
    const bool is_aligned = work_.plan_of(which).access == row_access::aligned;
    const int plain = is_aligned && type(which) == dtype_of<T> ? whole_ : 0;
    return [this, which, absent, data, is_aligned, plain](int k) {
      const Position position = first_ + k * step();
      if (IsPlain) {
        raw own = vectors::narrow(vectors::each([&](int /*j*/) { return absent; }));
        if (data != nullptr && count(k) > 0) own = vectors::load(data + position * sizeof(T));
        return vectors::widen(own);
      }
      if (__builtin_expect(k < plain, 1)) return vectors::widen(vectors::load(data + position * sizeof(T)));
      if (data == nullptr || count(k) <= 0) return vectors::each([&](int /*j*/) { return absent; });
      if (is_aligned && count(k) >= width && type(which) == dtype_of<T>)
        return vectors::widen(vectors::load(data + position * sizeof(T)));
      if (is_aligned && count(k) >= width && sizeof(T) == 2 && type(which) == dtype::float32) {
        const auto* const floats = reinterpret_cast<const uint4*>(data + position * sizeof(float));
        const uint4 halves[2] = {floats[0], floats[1]};
        reals values;
        memcpy(static_cast<void*>(&values), halves, sizeof(values));
        return values;
      }
      return vectors::read_rare_elements(type(which), element(which, k), stride_bytes(which), count(k));
    };
  }

  // Compared as floats, a position becomes 0 or 1 in one instruction.
  [[nodiscard]] WARPFOLD_DEVICE auto one_hot(std::int64_t position) const {
    const auto own =
        static_cast<int>(lesser<std::uint64_t>(static_cast<std::uint64_t>(position) - first_, 1 << 20));
    return [own, step = step()](int k) {
      const auto place = static_cast<float>(own - k * step);
      return vectors::each([&](int j) { return place == static_cast<float>(j) ? real{1} : real{0}; });
    };
  }

  template <class Function, class... Values>
  WARPFOLD_DEVICE static auto map(const Function& function, const Values&... values) {
    return [function, values...](int k) { return apply(function, values(k)...); };
  }

  template <class Values>
  [[nodiscard]] WARPFOLD_DEVICE auto keep(const Values& values) const {
    items<reals, Vectors> computed;
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) {
      computed.item[k] = is_used(k) ? values(k) : vectors::each([](int /*j*/) { return real{0}; });
    }
    return [computed](int k) { return computed.item[k]; };
  }

  // These two give the total of the team's lanes in this warp.

  [[nodiscard]] WARPFOLD_DEVICE real max(const loaded& values) const {
    real peak = -infinity<real>;
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) {
      if (IsPlain) {
        peak = at_least(count(k) > 0 ? vectors::max(values.each[k]) : peak, peak);
      } else if (__builtin_expect(k < whole_, 1)) {
        peak = at_least(vectors::max(values.each[k]), peak);
      } else if (k < used_) {
        const reals own = values(k);
        WARPFOLD_UNROLL
        for (int j = 0; j < width; ++j) {
          if (j < count(k)) peak = at_least(own.item[j], peak);
        }
      }
    }
    return row_team::fold_lanes(peak_op<real>{}, peak, team_.lanes());
  }

  // Past the row's end a term is -0, which changes no sum.
  template <class... Values>
  [[nodiscard]] WARPFOLD_DEVICE items<real, sizeof...(Values)> sums(const Values&... values) const {
    const ops::sum<real> op;
    const side_by_side<ops::sum<real>, sizeof...(Values)> together{op};
    items<items<real, sizeof...(Values)>, Vectors> totals;
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) totals.item[k] = together.each([&](int /*i*/) { return op.neutral(); });
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) {
      if (!is_used(k)) break;
      const reals terms[] = {values(k)...};
      if (IsPlain || __builtin_expect(k < whole_, 1)) {
        const auto own = together.each([&](int i) { return fold_items(op, terms[i].item); });
        totals.item[k] = pick(!IsPlain || count(k) > 0, own, totals.item[k]);
      } else {
        ptx::keep_branch();
        totals.item[k] = together.each([&](int i) {
          return fold_states<width>(op, 0,
                                    [&](int j) { return j < count(k) ? terms[i].item[j] : op.neutral(); });
        });
      }
    }
    return team_.fold_vectors(together, totals);
  }

  template <class Values>
  WARPFOLD_DEVICE void store(const Values& values, real fill = 0, bool is_wanted = true) const {
    constexpr row_operand output = row_operand::output;
    raw results[Vectors];
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) {
      results[k] = is_used(k) ? vectors::narrow(values(k)) : raw{};
    }
    if (const flag_set kept = is_wanted ? kept_ : 0; __builtin_expect(kept != ~flag_set{0}, 0)) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) results[k] = vectors::filled(results[k], kept >> (k * width), fill);
    }

    const row_access access = work_.plan_of(output).access;
    unsigned char* const first = contiguous(output);
    if (IsPlain || access == row_access::aligned) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) {
        if (row_.exists && count(k) > 0) vectors::store(first + k * step_bytes(), results[k]);
      }
    } else if (!reads_elements || access == row_access::shifted) {
      store_shifted(results, first);
    } else if constexpr (reads_elements) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) {
        if (row_.exists && count(k) > 0)
          vectors::write_elements(type(output), element(output, k), stride_bytes(output), count(k),
                                  results[k]);
      }
    }
  }

  // Stores each of `values` at its position in an aligned row of `length`.
  WARPFOLD_DEVICE void store_partials(const items<real, Vectors * width>& values, real* row) const {
    constexpr int together = 16 / sizeof(real);
    WARPFOLD_UNROLL
    for (int i = 0; i < Vectors * width; i += together) {
      real* const to = row + first_ + i / width * step() + i % width;
      const int room = row_.exists ? count(i / width) - i % width : 0;
      if (room >= together && misalignment(to) == 0) {
        uint4 vector;
        memcpy(&vector, values.item + i, sizeof(vector));
        ptx::store_vector(reinterpret_cast<uint4*>(to), vector);
      } else {
        WARPFOLD_UNROLL
        for (int j = 0; j < together; ++j) {
          if (j < room) to[j] = values.item[i + j];
        }
      }
    }
  }

 private:
  template <class Function, class... Reals>
  WARPFOLD_DEVICE static reals apply(const Function& function, const Reals&... arguments) {
    return vectors::each([&](int j) { return function(arguments.item[j]...); });
  }

  // Whether to compute vector k.
  [[nodiscard]] WARPFOLD_DEVICE bool is_used(int k) const { return IsPlain || k < used_; }

  // The positions from one of a thread's vectors to the next.
  [[nodiscard]] WARPFOLD_DEVICE int step() const { return width << work_.teams.lane_bits; }
  [[nodiscard]] WARPFOLD_DEVICE int step_bytes() const { return 16 << work_.teams.lane_bits; }

  // The positions from the start of vector k to the end of the warp's part of the row. It may be negative.
  [[nodiscard]] WARPFOLD_DEVICE int count(int k) const { return left_ - k * step(); }

  [[nodiscard]] WARPFOLD_DEVICE dtype type(row_operand which) const { return work_.arrays[which].type; }
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t stride_bytes(row_operand which) const {
    return component(work_.index.step(), which) * work_.plan_of(which).element_bytes;
  }
  [[nodiscard]] WARPFOLD_DEVICE unsigned char* element(row_operand which, int k) const {
    return address_in(work_, which, row_.origin, first_ + k * step(), work_.plan_of(which).element_bytes);
  }
  [[nodiscard]] WARPFOLD_DEVICE unsigned char* contiguous(row_operand which) const {
    return static_cast<unsigned char*>(work_.arrays[which].data) +
           (component(row_.origin, which) + first_) * sizeof(T);
  }

  // Calls `visit(words, is_own)` for each number of whole words in the skew of some team of this warp. As a
  // constant, that number says which words to exchange. The planner tries to give a warp's teams one skew.
  template <int Words = 0, class Visit>
  WARPFOLD_DEVICE static void visit_skews(int skew, const Visit& visit) {
    if (const bool is_own = skew / 4 == Words; __any_sync(whole_warp, is_own))
      visit(std::integral_constant<int, Words>{}, is_own);
    if constexpr (constexpr int next = Words + (sizeof(T) == 8 ? 2 : 1); next < 4)
      visit_skews<next>(skew, visit);
  }

  // A lane loads the aligned vectors in which its own start, and takes the rest of each from the next lane.
  WARPFOLD_DEVICE void load_shifted(loaded& values, const row_operand_plan& plan,
                                    const unsigned char* first) const {
    const int skew = misalignment(first);
    const unsigned char* const aligned = first - skew;
    const int wanted = left_ * static_cast<int>(sizeof(T)) + skew;

    // The vectors at the two ends of the array may be only partly in it.
    const unsigned char* const last = plan.end - misalignment(plan.end);
    const auto whole = static_cast<int>(clamp<std::int64_t>(last - aligned, 0, greater(wanted, 0)));
    raw covers[Vectors + 1] = {};
    if (whole < wanted) {
      const auto part = bit_cast<raw>(load_within(last, plan.begin, plan.end));
      WARPFOLD_UNROLL
      for (int k = 0; k <= Vectors; ++k) covers[k] = part;
    }
    const bool starts_outside = whole > 0 && aligned < plan.begin;
    if (starts_outside) covers[0] = bit_cast<raw>(load_within(aligned, plan.begin, plan.end));
    WARPFOLD_UNROLL
    for (int k = 0; k <= Vectors; ++k) {
      if (k * step_bytes() < whole && !(k == 0 && starts_outside))
        covers[k] = vectors::load(aligned + k * step_bytes());
    }
    const int next_lane = team_.lane_at(1);
    visit_skews(skew, [&]<int Words>(std::integral_constant<int, Words>, bool is_own) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Vectors; ++k) {
        const raw next = vectors::template shuffle_words<0, Words + (sizeof(T) == 2 ? 1 : 0)>(
            pick(team_.lane == 0, covers[k + 1], covers[k]), next_lane);
        if (is_own) covers[k] = vectors::template funnel<Words>(covers[k], next, skew);
      }
    });
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) values.each[k] = covers[k];
  }

  // An aligned vector has the end of one lane's results and the start of the next lane's, so a warp may store
  // one more than it has. Only the warp's first and last can be partial.
  WARPFOLD_DEVICE void store_shifted(const raw (&results)[Vectors], unsigned char* first) const {
    const int skew = (misalignment(first) + 15) % 16 + 1;
    const int earlier = skew / sizeof(T);
    const int previous_lane = team_.lane_at(-1);
    raw covers[Vectors + 1];
    WARPFOLD_UNROLL
    for (int k = 0; k <= Vectors; ++k) covers[k] = results[lesser(k, Vectors - 1)];
    visit_skews(16 - skew, [&]<int Words>(std::integral_constant<int, Words>, bool is_own) {
      WARPFOLD_UNROLL
      for (int k = Vectors; k >= 0; --k) {
        const raw before = vectors::template shuffle_words<Words, 4>(
            pick(team_.lane == team_.lanes() - 1, covers[greater(k - 1, 0)], covers[k]), previous_lane);
        if (is_own) covers[k] = vectors::template funnel<Words>(before, covers[k], 16 - skew);
      }
    });
    if (!row_.exists) return;

    const int end = left_ + earlier;
    raw partial = covers[0];
    int partial_k = 0;
    WARPFOLD_UNROLL
    for (int k = 0; k <= Vectors; ++k) {
      if (end - k * step() >= width && (k > 0 || team_.lane > 0)) {
        vectors::store(first + k * step_bytes() - skew, covers[k]);
      } else if (k > 0 && end - k * step() > 0) {
        partial = covers[k];
        partial_k = k;
      }
    }
    if (team_.lane == 0 || end < width)
      vectors::store_part(first - skew, covers[0], team_.lane == 0 ? earlier : 0, end);
    if (partial_k > 0)
      vectors::store_part(first + partial_k * step_bytes() - skew, partial, 0, end - partial_k * step());
  }

  const team_work& work_;
  // These are copies. A Row that pointed into itself could not stay in registers.
  const row_team team_;
  const row_place row_;
  Position first_;  // The position of this thread's first value.
  int used_;        // The vectors that some lane of the warp has.
  int whole_;       // Those that every lane has all of.
  // From this thread's first value to the end of the warp's part of the row. In a warp that has none it is
  // -width, so that not even a shifted vector holds any.
  int left_;
  flag_set kept_ = ~flag_set{0};
};

}  // namespace warpfold::detail
