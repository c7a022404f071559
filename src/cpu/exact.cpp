#include "cpu/exact.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "cpu/exact_kernels.hpp"
#include "cpu/float_environment.hpp"
#include "cpu/reader.hpp"
#include "cpu/scratch.hpp"
#include "cpu/team.hpp"
#include "warpfold/exact/round.hpp"

namespace warpfold::detail::cpu {
namespace {

// One copy serves every caller.
[[gnu::noinline]] void round_into(const std::int64_t* words, const exact::format& format,
                                  const destination& results, std::int64_t index, double correction) {
  exact::store_bits(results.type, results.output, index,
                    exact::round_words(words, format, {results.op, results.type, correction}));
}

// Neighbouring outputs, and the values of each from `first` to `end`.
struct strip {
  index_range outputs;
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] std::int64_t values() const { return outputs.count * (end - first); }
};

class exact_job {
 public:
  exact_job(const reduction_plan& plan, exact_kind kind, const target& simd)
      : plan_(plan),
        format_(exact::format_of(kind, plan.input_type)),
        value_bytes_(size_of(exact_value_type(plan.input_type))),
        input_(plan, simd, exact_value_type(plan.input_type)),
        add_line_(simd.exact(exact_value_type(plan.input_type))),
        kept_(plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept)),
        outputs_(index_count(plan.shape.kept)),
        length_(index_count(plan.shape.reduced)) {
    const bool rows = std::abs(plan.shape.reduced.back().stride.input) <= std::abs(kept_.back().stride.input);
    width_ =
        rows && length_ >= tuning::exact_block_length ? 1 : std::min(outputs_, tuning::exact_strip_width);
    strips_per_segment_ = ceil_div(outputs_, width_);
    strips_ = strips_per_segment_ * (plan.segments ? plan.segments->count : 1);
    words_bytes_ = round_up<std::int64_t>(width_ * format_.words() * sizeof(std::int64_t), cache_line_bytes);
    seat_bytes_ = words_bytes_ + input_.buffer_bytes(tuning::exact_tile_bytes / value_bytes_) + bins_bytes;

    const std::int64_t values = outputs_ * length_;
    const uint128 work = values + uint128{tuning::exact_values_per_rounding} * strips_ * width_;
    threads_ = affordable_threads(
        useful_threads(static_cast<std::int64_t>(lesser<uint128>(work, highest<std::int64_t>)), value_bytes_),
        seat_bytes_, values * size_of(plan.input_type));
    scratch_ = thread_scratch(threads_ * seat_bytes_);
  }

  // Threads take whole strips, except those too large to balance, which they then share one at a time.
  void reduce() const {
    const std::int64_t large = outputs_ * length_ / (threads_ * tuning::tasks_per_thread / 2);
    const auto is_shared = [&](const strip& part) {
      return threads_ > 1 && part.values() > large && useful_threads(part.values(), value_bytes_) > 1;
    };
    const std::int64_t per_task = ceil_div(strips_, threads_ * tuning::tasks_per_thread * 4);
    std::atomic<bool> any_shared = false;
    parallel_for(ceil_div(strips_, per_task), threads_, [&](std::int64_t task, int seat) {
      for (std::int64_t index = task * per_task; index < std::min((task + 1) * per_task, strips_); ++index) {
        const strip part = strip_at(index);
        if (is_shared(part)) {
          any_shared.store(true, std::memory_order_relaxed);
          continue;
        }
        clear(seat);
        add(part, seat);
        write(index, words_of(seat));
      }
    });
    for (std::int64_t index = 0; any_shared.load(std::memory_order_relaxed) && index < strips_; ++index) {
      if (is_shared(strip_at(index))) write(index, add_together(strip_at(index)));
    }
  }

  // The words of a call that has one output.
  [[nodiscard]] const std::int64_t* total() const { return add_together(strip_at(0)); }

 private:
  static constexpr std::int64_t bins_bytes = round_up<std::int64_t>(sizeof(wide_bins), cache_line_bytes);

  [[nodiscard]] strip strip_at(std::int64_t index) const {
    const std::int64_t segment = index / strips_per_segment_;
    const std::int64_t first = index % strips_per_segment_ * width_;
    const index_range outputs = {kept_, first, std::min(width_, outputs_ - first)};
    if (!plan_.segments) return {outputs, 0, length_};
    return {outputs, (*plan_.segments)[segment], (*plan_.segments)[segment + 1]};
  }

  // A seat's scratch holds the words of each output of a strip, then the bins, then the reader's buffer.
  [[nodiscard]] std::byte* memory_of(int seat) const { return scratch_ + seat * seat_bytes_; }
  [[nodiscard]] std::int64_t* words_of(int seat) const {
    return reinterpret_cast<std::int64_t*>(memory_of(seat));
  }
  void clear(int seat) const { std::fill_n(words_of(seat), width_ * format_.words(), 0); }

  void normalize(int seat) const {
    for (std::int64_t i = 0; i < width_; ++i) exact::normalize(words_of(seat) + i * format_.words(), format_);
  }

  // Adds to the seat's words, which are normalised, and leaves them well within the headroom.
  void add(const strip& part, int seat) const {
    std::int64_t* const words = words_of(seat);
    std::byte* const memory = memory_of(seat) + words_bytes_;
    const bool binned = part.outputs.count == 1 && part.values() >= tuning::least_binned_length;
    wide_bins* const bins = binned ? new (memory) wide_bins : nullptr;
    const std::int64_t step = tuning::exact_tile_bytes / value_bytes_ / part.outputs.count;
    for (std::int64_t first = part.first, tiles = 1; first < part.end; first += step, ++tiles) {
      const index_range along = {plan_.shape.reduced, first, std::min(step, part.end - first)};
      const tile read = input_.read({{}, part.outputs, along, direction::rows}, memory + bins_bytes);
      for (std::int64_t i = 0; i < part.outputs.count; ++i) {
        const auto line_of = [&](const plane& from, const void* present) {
          return present == nullptr
                     ? nullptr
                     : static_cast<const std::byte*>(from.data) + i * from.pitch * value_bytes_;
        };
        add_line_({line_of(read.values, read.values.data), line_of(read.partner, plan_.partner),
                   line_of(read.mask, plan_.mask), along.count, read.values.prefetch_bytes, plan_.skip_nan},
                  {words + i * format_.words(), format_, bins});
      }
      if (tiles % tiles_between_normalizing == 0) normalize(seat);
    }
    if (!binned) return;
    bins->values.empty_into(words + format_.values.first);
    bins->products.empty_into(words + format_.products.first);
  }

  // Adds a strip on as many threads as it is worth. Returns its words.
  [[nodiscard]] const std::int64_t* add_together(const strip& part) const {
    const int threads = std::min(threads_, useful_threads(part.values(), value_bytes_));
    const std::int64_t tasks = threads == 1 ? 1 : threads * tuning::tasks_per_thread;
    const std::int64_t chunk = round_up<std::int64_t>(
        std::max<std::int64_t>(ceil_div(part.end - part.first, tasks), 1), tuning::exact_block_length);
    for (int seat = 0; seat < threads; ++seat) clear(seat);
    parallel_for(ceil_div(part.end - part.first, chunk), threads, [&](std::int64_t task, int seat) {
      const std::int64_t first = part.first + task * chunk;
      add({part.outputs, first, std::min(first + chunk, part.end)}, seat);
      normalize(seat);
    });
    for (int seat = 1; seat < threads; ++seat) {
      for (std::int64_t at = 0; at < width_ * format_.words(); at += format_.words())
        exact::merge(words_of(0) + at, words_of(seat) + at, format_);
    }
    return words_of(0);
  }

  void write(std::int64_t index, const std::int64_t* words) const {
    const index_range outputs = strip_at(index).outputs;
    const std::int64_t segment = index / strips_per_segment_ * plan_.shape.reduced[0].stride.output;
    for (std::int64_t i = 0; i < outputs.count; ++i) {
      round_into(words + i * format_.words(), format_, plan_.results,
                 segment + index_range{kept_, outputs.first + i, 1}.start().output, plan_.correction);
    }
  }

  static constexpr std::int64_t tiles_between_normalizing = 256;
  static_assert(tiles_between_normalizing * tuning::exact_tile_bytes < exact::headroom);

  const reduction_plan& plan_;
  exact::format format_;
  int value_bytes_;
  reader input_;
  exact_function* add_line_;
  axis_span kept_;
  std::int64_t outputs_;  // Of one segment.
  std::int64_t length_;   // Of all segments together.
  std::int64_t width_;    // Outputs in a strip.
  std::int64_t strips_per_segment_;
  std::int64_t strips_;
  std::int64_t words_bytes_;
  std::int64_t seat_bytes_;
  int threads_;
  std::byte* scratch_;
};

}  // namespace

void reduce_exactly(const reduction_plan& plan, const target& simd) {
  const default_float_environment environment;
  exact_job(plan, *facts(plan.results.op).exact, simd).reduce();
}

bool exact_add(const exact_state& sum, const reduction_plan& values, const target& simd) {
  const default_float_environment environment;
  const std::int64_t* const added = exact_job(values, sum.kind, simd).total();
  if (added[exact::word::count] > highest<std::int64_t> - sum.words[exact::word::count]) return false;
  // Even at the edge of the headroom, a limb has room for one state from each thread.
  for (int i = exact::word::count; i < sum.format().words(); ++i)
    sum.words[i] = detail::add(sum.words[i], added[i]);
  exact::normalize(sum.words, sum.format());
  return true;
}

void exact_round(const exact_state& sum, const destination& result, double correction) {
  const default_float_environment environment;
  round_into(sum.words, sum.format(), result, 0, correction);
}

}  // namespace warpfold::detail::cpu
