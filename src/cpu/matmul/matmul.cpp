// The matrix product. A thread takes a block of outputs and walks along the inner axis. At each stop it packs
// that part of b into strips of columns, and passes the block's rows over them, a panel at a time. Finished
// runs wait on a stack of matrices until the tree adds them.
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/backend.hpp"
#include "cpu/matmul/blocking.hpp"
#include "cpu/runtime/float_environment.hpp"

namespace warpfold::detail::cpu {
namespace {

class matmul_job {
 public:
  matmul_job(const matmul_call& call, const target& simd)
      : call_(call),
        element_bytes_(size_of(call.type)),
        real_(call.type == dtype::float64 ? dtype::float64 : dtype::float32),
        real_bytes_(size_of(real_)),
        kernels_(simd.matmul(real_)),
        blocks_(choose_blocking(call, kernels_.strip_columns)),
        read_(simd.mover(element_bytes_, array_side::source)),
        write_(simd.mover(element_bytes_, array_side::destination)),
        widen_(call.type == real_ ? nullptr : simd.loader(call.type, real_)),
        narrow_(call.type == real_ ? nullptr : simd.storer(real_, call.type)) {}

  void run() const {
    const std::int64_t down = ceil_div(call_.rows.extent, blocks_.rows);
    const std::int64_t across = ceil_div(call_.columns.extent, blocks_.columns);
    const std::int64_t count = index_count(call_.batch) * down * across;
    const std::int64_t thread_bytes =
        blocks_.scratch_values(kernels_.strip_columns, call_.inner.extent) * real_bytes_;
    std::byte* const scratch = thread_scratch(blocks_.threads * thread_bytes);
    // A task is neighbouring blocks, so that a thread's prefetches serve its own next block.
    const std::int64_t per_task = ceil_div(count, blocks_.threads * 4 * tuning::tasks_per_thread);
    parallel_for(ceil_div(count, per_task), blocks_.threads, [&](std::int64_t task, int thread) {
      const default_float_environment environment;
      for (std::int64_t i = task * per_task; i < lesser(count, (task + 1) * per_task); ++i) {
        run_block(block_at(i / across / down, i / across % down * blocks_.rows, i % across * blocks_.columns,
                           scratch + thread * thread_bytes));
      }
    });
  }

 private:
  struct block {
    matmul_offsets origin;
    std::int64_t rows;
    std::int64_t columns;
    std::byte* packed_a;
    std::byte* packed_b;
    std::byte* staging;  // For 16-bit elements on their way in or out.
    std::byte* chains;   // The levels of the stack follow.
  };

  [[nodiscard]] block block_at(std::int64_t matrix, std::int64_t row, std::int64_t column,
                               std::byte* scratch) const {
    matmul_offsets origin = call_.rows.stride * row + call_.columns.stride * column;
    for (int i = call_.batch.size() - 1; i >= 0; matrix /= call_.batch[i--].extent)
      origin = origin + call_.batch[i].stride * (matrix % call_.batch[i].extent);
    const std::int64_t buffer_bytes = blocks_.packed_values(kernels_.strip_columns) * real_bytes_;
    return {origin,
            lesser(blocks_.rows, call_.rows.extent - row),
            lesser(blocks_.columns, call_.columns.extent - column),
            scratch,
            scratch + buffer_bytes,
            scratch + 2 * buffer_bytes,
            scratch + 3 * buffer_bytes};
  }

  // An empty inner axis takes one step of no products, which gives zeros.
  void run_block(const block& own) const {
    const std::int64_t inner = call_.inner.extent;
    matmul_step step = {};
    step.strips = ceil_div(own.columns, kernels_.strip_columns);
    step.pitch = blocks_.pitch();
    for (std::int64_t first = 0; first == 0 || first < inner; first += blocks_.depth) {
      const std::int64_t depth = lesser(blocks_.depth, inner - first);
      if (depth > 0) read_b(own, first, depth, step);
      for (std::int64_t band = 0; band < own.rows; band += blocks_.band_rows()) {
        const std::int64_t end = lesser(band + blocks_.band_rows(), own.rows);
        if (depth > 0) read_a(own, band, end - band, first, depth, step);
        for (std::int64_t row = band; row < end; row += matmul_panel_rows) {
          run_panel(own, row, lesser<std::int64_t>(matmul_panel_rows, end - row), first, first + depth, step);
          step.a = static_cast<const std::byte*>(step.a) + matmul_panel_rows * step.a_pitch * real_bytes_;
        }
      }
    }
  }

  // Takes a panel from `first` to `end` on the inner axis, with a step for each run.
  void run_panel(const block& own, std::int64_t row, std::int64_t rows, std::int64_t first, std::int64_t end,
                 matmul_step step) const {
    // Sums that are used up within this call go to the same rows for every panel, which stay in the cache.
    const std::int64_t row_bytes = step.pitch * real_bytes_;
    const auto level_at = [&](int level) {
      const bool outlasts = std::int64_t{matmul_run_length} << level >= blocks_.depth;
      return own.chains + ((level + 1) * blocks_.rows + (outlasts ? row : 0)) * row_bytes;
    };
    std::byte* const chains = own.chains + (blocks_.depth < matmul_run_length ? row : 0) * row_bytes;
    std::array<const std::byte*, 64> subtrees;
    step.subtrees = subtrees.data();
    for (std::int64_t k = first;;) {
      step.depth = lesser<std::int64_t>(matmul_run_length, end - k);
      step.is_last = k + step.depth == call_.inner.extent;
      step.chains = k % matmul_run_length != 0 ? chains : nullptr;
      step.sums = chains;
      step.subtree_count = 0;
      if (step.is_last || (k + step.depth) % matmul_run_length == 0) {
        const auto run = static_cast<std::uint64_t>(k / matmul_run_length);
        for (std::uint64_t levels = levels_added_to(run, step.is_last); levels != 0; levels &= levels - 1)
          subtrees[step.subtree_count++] = level_at(std::countr_zero(levels));
        if (!step.is_last) step.sums = level_at(step.subtree_count);
      }
      kernels_.for_rows[rows - 1](step);
      k += step.depth;
      if (k == end) break;
      step.a = static_cast<const std::byte*>(step.a) + step.depth * real_bytes_;
      step.b = static_cast<const std::byte*>(step.b) + step.depth * step.b_pitch * real_bytes_;
    }
    if (step.is_last) write_panel(own, row, rows, chains);
  }

  [[nodiscard]] const std::byte* element(const void* array, std::int64_t offset) const {
    return static_cast<const std::byte*>(array) + offset * element_bytes_;
  }

  // Conversions take a flat array, and so run over the padding too.
  static void convert_all(copy_function* convert, const std::byte* from, std::byte* to, std::int64_t values) {
    convert(from, to, {1, 0, 0}, {values, 1, 1});
  }

  // Points the step at a band's rows, which are copied unless they are contiguous and of the right type.
  void read_a(const block& own, std::int64_t row, std::int64_t rows, std::int64_t first, std::int64_t depth,
              matmul_step& step) const {
    const std::int64_t down = call_.rows.stride.a;
    const std::int64_t along = call_.inner.stride.a;
    step.a = element(call_.a, own.origin.a + row * down + first * along);
    step.a_pitch = down;
    if (widen_ == nullptr && along == 1) return;
    step.a_pitch = blocks_.a_pitch();
    read_(step.a, widen_ != nullptr ? own.staging : own.packed_a, {rows, down, step.a_pitch},
          {depth, along, 1});
    if (widen_ != nullptr) convert_all(widen_, own.staging, own.packed_a, rows * step.a_pitch);
    step.a = own.packed_a;
  }

  // Points the step at strips of b. A last strip that is not whole is filled with zeros.
  void read_b(const block& own, std::int64_t first, std::int64_t depth, matmul_step& step) const {
    const std::int64_t strip = kernels_.strip_columns;
    const std::int64_t across = call_.columns.stride.b;
    const std::int64_t along = call_.inner.stride.b;
    const std::byte* const from = element(call_.b, own.origin.b + first * along);
    if (!blocks_.reuses_b && widen_ == nullptr && across == 1 && own.columns % strip == 0) {
      step.b = from;
      step.b_pitch = along;
      step.strip_pitch = strip;
      return;
    }
    step.b = own.packed_b;
    step.b_pitch = strip;
    step.strip_pitch = blocks_.strip_pitch(strip);
    std::byte* const to = widen_ != nullptr ? own.staging : own.packed_b;

    // If b's rows are contiguous, one copy spreads a row over all the full strips.
    const std::int64_t dealt = across == 1 && own.columns >= 2 * strip ? own.columns / strip : 0;
    for (std::int64_t k = 0; dealt > 0 && k < depth; ++k) {
      for (std::int64_t i = 0; i < own.columns * element_bytes_; i += cache_line_bytes)
        prefetch(address_of(from), (k + tuning::few_streams) * along * element_bytes_ + i);
      read_(element(from, k * along), to + k * strip * element_bytes_, {dealt, strip, step.strip_pitch},
            {strip, 1, 1});
    }
    for (std::int64_t i = dealt; i < step.strips; ++i) {
      std::byte* const place = to + i * step.strip_pitch * element_bytes_;
      const std::int64_t columns = lesser(strip, own.columns - i * strip);
      if (columns < strip) std::memset(place, 0, depth * strip * element_bytes_);
      read_(element(from, i * strip * across), place, {depth, along, strip}, {columns, across, 1});
    }
    if (widen_ != nullptr) convert_all(widen_, to, own.packed_b, step.strips * step.strip_pitch);
  }

  void write_panel(const block& own, std::int64_t row, std::int64_t rows, const std::byte* results) const {
    if (narrow_ != nullptr) convert_all(narrow_, results, own.staging, rows * blocks_.pitch());
    const std::int64_t down = call_.rows.stride.output;
    write_(narrow_ != nullptr ? own.staging : results,
           static_cast<std::byte*>(call_.output) + (own.origin.output + row * down) * element_bytes_,
           {rows, blocks_.pitch(), down}, {own.columns, 1, call_.columns.stride.output});
  }

  const matmul_call& call_;
  int element_bytes_;
  dtype real_;
  int real_bytes_;
  matmul_kernels kernels_;
  matmul_blocking blocks_;
  copy_function* read_;
  copy_function* write_;
  copy_function* widen_;  // This and the next are null unless the type has 16 bits.
  copy_function* narrow_;
};

}  // namespace

void matmul(const matmul_call& call, const target& simd) { matmul_job(call, simd).run(); }

}  // namespace warpfold::detail::cpu
