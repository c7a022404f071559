// Exact reductions. Any order gives the same words, so threads may split the values anywhere.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <optional>

#include "cpu/backend.hpp"
#include "cpu/copy/reader.hpp"
#include "cpu/exact/cells.hpp"
#include "cpu/exact/kernels.hpp"
#include "cpu/groups/groups.hpp"
#include "cpu/reduce/parts.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

// The type whose formats hold the plan's terms.
dtype term_type(const reduction_plan& plan) {
  return plan.results.is_weighted || plan.partner_type != plan.input_type ? dtype::float64 : plan.input_type;
}

// A range of outputs, and the values of each from `first` to `end`.
struct panel {
  index_range outputs;
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] std::int64_t values() const { return outputs.count * (end - first); }
};

class exact_job {
 public:
  exact_job(const reduction_plan& plan, const target& simd)
      : plan_(plan),
        format_(exact::format_of(plan.kind(), term_type(plan))),
        value_bytes_(size_of(exact_value_type(term_type(plan)))),
        input_(plan, simd, exact_value_type(term_type(plan))),
        add_row_(simd.exact(exact_value_type(term_type(plan)))),
        kept_(plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept)),
        outputs_(index_count(plan.shape.kept)),
        length_(total_length(plan)),
        along_order_{divided_axis(plan)},
        reduced_(plan.order.exists() ? axis_span(along_order_) : axis_span(plan.shape.reduced)) {
    if (plan.segments || plan.windows) parts_ = parts_of(plan);
    const bool rows = std::abs(plan.shape.reduced.back().stride.input) <= std::abs(kept_.back().stride.input);
    width_ =
        rows && length_ >= tuning::exact_block_length ? 1 : std::min(outputs_, tuning::exact_panel_width);
    panels_per_segment_ = ceil_div(outputs_, width_);
    panels_ = panels_per_segment_ * (parts_ ? parts_->count : 1);
    words_bytes_ = round_up<std::int64_t>(width_ * format_.words() * sizeof(std::int64_t), cache_line_bytes);
    thread_bytes_ = words_bytes_ + input_.buffer_bytes(tuning::exact_tile_bytes / value_bytes_) + bins_bytes;

    const std::int64_t values = outputs_ * length_;
    const uint128 work = values + uint128{tuning::exact_values_per_rounding} * panels_ * width_;
    threads_ = affordable_threads(
        useful_threads(static_cast<std::int64_t>(lesser<uint128>(work, highest<std::int64_t>)), value_bytes_),
        thread_bytes_, outputs_ * index_count(plan.shape.reduced) * size_of(plan.input_type));
    scratch_ = thread_scratch(threads_ * thread_bytes_);
  }

  // Each panel goes to one thread, except those too large to balance. All the threads then work on each of
  // those in turn.
  void reduce() const {
    const std::int64_t large = outputs_ * length_ / (threads_ * tuning::tasks_per_thread / 2);
    const auto is_shared = [&](const panel& work) {
      return threads_ > 1 && work.values() > large && useful_threads(work.values(), value_bytes_) > 1;
    };
    const std::int64_t per_task = ceil_div(panels_, threads_ * tuning::tasks_per_thread * 4);
    std::atomic<bool> any_shared = false;
    parallel_for(ceil_div(panels_, per_task), threads_, [&](std::int64_t task, int thread) {
      for (std::int64_t index = task * per_task; index < std::min((task + 1) * per_task, panels_); ++index) {
        const panel work = panel_at(index);
        if (is_shared(work)) {
          any_shared.store(true, std::memory_order_relaxed);
          continue;
        }
        clear(thread);
        add(work, thread);
        write(index, words_of(thread));
      }
    });
    for (std::int64_t index = 0; any_shared.load(std::memory_order_relaxed) && index < panels_; ++index) {
      if (is_shared(panel_at(index))) write(index, add_together(panel_at(index)));
    }
  }

  // The words of a call that has one output.
  [[nodiscard]] exact_words total() const {
    exact_words words{};
    std::copy_n(add_together(panel_at(0)), format_.words(), words.begin());
    return words;
  }

 private:
  static constexpr std::int64_t bins_bytes = round_up<std::int64_t>(sizeof(wide_bins), cache_line_bytes);

  [[nodiscard]] panel panel_at(std::int64_t index) const {
    const std::int64_t segment = index / panels_per_segment_;
    const std::int64_t first = index % panels_per_segment_ * width_;
    const index_range outputs = {kept_, first, std::min(width_, outputs_ - first)};
    if (!parts_) return {outputs, 0, length_};
    return {outputs, parts_->begins[segment], parts_->ends[segment]};
  }

  // A thread's scratch holds the words of each output of a panel, then the bins, then the reader's buffer.
  [[nodiscard]] std::byte* memory_of(int thread) const { return scratch_ + thread * thread_bytes_; }
  [[nodiscard]] std::int64_t* words_of(int thread) const {
    return reinterpret_cast<std::int64_t*>(memory_of(thread));
  }
  void clear(int thread) const { std::fill_n(words_of(thread), width_ * format_.words(), 0); }

  void normalize(int thread) const {
    for (std::int64_t i = 0; i < width_; ++i)
      exact::normalize(words_of(thread) + i * format_.words(), format_);
  }

  // Adds to the thread's words, which are normalised, and leaves them well within the headroom.
  void add(const panel& work, int thread) const {
    std::int64_t* const words = words_of(thread);
    std::byte* const memory = memory_of(thread) + words_bytes_;
    const bool binned = work.outputs.count == 1 && work.values() >= tuning::min_binned_length;
    wide_bins* const bins = binned ? new (memory) wide_bins : nullptr;
    const std::int64_t step = tuning::exact_tile_bytes / value_bytes_ / work.outputs.count;
    for (std::int64_t first = work.first, tiles = 1; first < work.end; first += step, ++tiles) {
      const index_range values = {reduced_, first, std::min(step, work.end - first)};
      const tile read = input_.read({{}, work.outputs, values, direction::rows}, memory + bins_bytes);
      for (std::int64_t i = 0; i < work.outputs.count; ++i) {
        const tile row = read.from(i, 0, value_bytes_);
        add_row_({row.values.data, plan_.partner != nullptr ? row.partner.data : nullptr,
                  plan_.mask != nullptr ? row.mask.data : nullptr, values.count, read.values.prefetch_bytes,
                  plan_.skip_nan},
                 {words + i * format_.words(), format_, bins});
      }
      if (tiles % tiles_between_normalizing == 0) normalize(thread);
    }
    if (!binned) return;
    bins->values.empty_into(words + format_.values.first);
    bins->products.empty_into(words + format_.products.first);
  }

  // Adds a panel on as many threads as are worth waking, and returns its words.
  [[nodiscard]] std::int64_t* add_together(const panel& work) const {
    const int threads = std::min(threads_, useful_threads(work.values(), value_bytes_));
    const std::int64_t tasks = threads == 1 ? 1 : threads * tuning::tasks_per_thread;
    const std::int64_t chunk = round_up<std::int64_t>(
        std::max<std::int64_t>(ceil_div(work.end - work.first, tasks), 1), tuning::exact_block_length);
    for (int thread = 0; thread < threads; ++thread) clear(thread);
    parallel_for(ceil_div(work.end - work.first, chunk), threads, [&](std::int64_t task, int thread) {
      const std::int64_t first = work.first + task * chunk;
      add({work.outputs, first, std::min(first + chunk, work.end)}, thread);
      normalize(thread);
    });
    for (int thread = 1; thread < threads; ++thread) {
      for (std::int64_t at = 0; at < width_ * format_.words(); at += format_.words())
        exact::merge(words_of(0) + at, words_of(thread) + at, format_);
    }
    return words_of(0);
  }

  void write(std::int64_t index, std::int64_t* words) const {
    const index_range outputs = panel_at(index).outputs;
    const std::int64_t segment = index / panels_per_segment_ * reduced_.back().stride.output;
    for (std::int64_t i = 0; i < outputs.count; ++i) {
      std::int64_t* const own = words + i * format_.words();
      const std::int64_t at = segment + index_range{kept_, outputs.first + i, 1}.start().output;
      if (plan_.field.exists()) {
        plan_.field.add(static_cast<std::int64_t*>(plan_.results.output) + at, own);
      } else {
        round_into(own, format_, plan_.results, at, plan_.correction);
      }
    }
  }

  static constexpr std::int64_t tiles_between_normalizing = 256;
  static_assert(tiles_between_normalizing * tuning::exact_tile_bytes < exact::headroom);

  const reduction_plan& plan_;
  exact::format format_;
  int value_bytes_;
  reader input_;
  exact_function* add_row_;
  axis_span kept_;
  std::int64_t outputs_;  // Of one segment.
  std::int64_t length_;   // Of all segments together.
  std::array<axis, 1> along_order_;
  axis_span reduced_;
  std::optional<window_plan> parts_;
  std::int64_t width_;  // Outputs in a panel.
  std::int64_t panels_per_segment_;
  std::int64_t panels_;
  std::int64_t words_bytes_;
  std::int64_t thread_bytes_;
  int threads_;
  std::byte* scratch_;
};

void run_exact_job(const reduction_plan& plan, const target& simd) { exact_job(plan, simd).reduce(); }

}  // namespace

void reduce_exactly(const reduction_plan& plan, const target& simd) {
  const default_float_environment environment;
  if (plan.adds_a_value_to_each_cell()) return add_to_each_cell(plan);
  plan.labels ? reduce_by_labels(plan, simd, run_exact_job) : run_exact_job(plan, simd);
}

exact_words exact_total(const reduction_plan& values, const target& simd) {
  const default_float_environment environment;
  return exact_job(values, simd).total();
}

}  // namespace warpfold::detail::cpu
