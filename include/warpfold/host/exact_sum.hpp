// An exact accumulator for arrays, inline over the C interface.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "warpfold/core/reduction.hpp"
#include "warpfold/host/abi.hpp"
#include "warpfold/host/buffer.hpp"

namespace warpfold {

// The least kind of accumulator that gives `op`.
constexpr exact_kind exact_kind_of(reduction op) {
  if (!has_exact_form(op)) {
    detail::fail(status::invalid_argument, name(op),
                 " has no exact form; use sum, mean, var, std, sum_of_squares, dot or norm");
  }
  return *detail::facts(op).exact;
}

struct add_options {
  std::optional<input_view> where =
      std::nullopt;  // Bools that broadcast to the input. False leaves a value out.
  bool skip_nan = false;
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, nothing is added, and the call's plan is written here.

  // Reducing these axes must leave the accumulator's shape. By default, one with a shape takes an array of
  // that shape, and one without takes every value.
  axis_list axes = axis_list::all();
  std::optional<input_view> by = std::nullopt;  // Labels, as for a reduction. The shape gives their count.
  std::optional<input_view> weights = std::nullopt;  // For products, and for a weighted mean.
};

// The unrounded sum of any number of values, as int64 words whose element-wise sum is a merge. With a shape,
// it is an array of those, which are its cells. On CUDA its work is ordered on its stream, which must outlive
// it, and only the calls that say so wait.
class ExactSum {
 public:
  // An empty one that owns its words. `type` is that of the values.
  explicit ExactSum(warpfold::dtype type, exact_kind kind = exact_kind::sums, device_id device = {},
                    void* stream = nullptr, const extents& shape = {})
      : type_(type),
        kind_(kind),
        shape_(shape),
        owned_(std::in_place, device, word_count(type, kind, shape) * sizeof(std::int64_t), stream),
        words_(owned_->data<std::int64_t>()),
        device_(device),
        stream_(stream) {
    reset();
  }

  // Over `word_count` consecutive words of the caller's, which are left as they are. Zeros are an empty one.
  ExactSum(const view<std::int64_t>& words, warpfold::dtype type, exact_kind kind = exact_kind::sums,
           void* stream = nullptr, const extents& shape = {})
      : type_(type),
        kind_(kind),
        shape_(shape),
        words_(words.data()),
        device_(words.device()),
        stream_(stream) {
    if (words.shape() != extents{word_count(type, kind, shape)} || words.strides()[0] != 1) {
      detail::fail(status::invalid_argument, "words has shape ", to_string(words.shape()), " and strides ",
                   to_string(words.strides()), "; give ", word_count(type, kind, shape), " consecutive ones");
    }
  }

  // An empty one with a shape.
  [[nodiscard]] static ExactSum field(const extents& shape, warpfold::dtype type,
                                      exact_kind kind = exact_kind::sums, device_id device = {},
                                      void* stream = nullptr) {
    return ExactSum(type, kind, device, stream, shape);
  }

  // What `to_bytes` gave, with its kind, type and shape. Waits.
  [[nodiscard]] static ExactSum from_bytes(std::span<const std::byte> bytes, device_id device = {},
                                           void* stream = nullptr) {
    wf_exact_field stored{};
    std::array<std::int64_t, max_rank> shape{};
    detail::check(wf_exact_field_describe(bytes.data(), bytes.size(), &stored, shape.data()));
    ExactSum sum(static_cast<warpfold::dtype>(stored.dtype), static_cast<exact_kind>(stored.kind), device,
                 stream, std::span(stored.shape, static_cast<std::size_t>(stored.rank)));
    sum.load(bytes);
    return sum;
  }

  [[nodiscard]] static std::int64_t word_count(warpfold::dtype type, exact_kind kind = exact_kind::sums,
                                               const extents& shape = {}) {
    const wf_exact_field field = {
        nullptr,      {},          static_cast<wf_exact_kind>(kind), static_cast<wf_dtype>(type),
        shape.size(), shape.data()};
    std::int64_t count = 0;
    detail::check(wf_exact_field_word_count(&field, &count));
    return count;
  }

  [[nodiscard]] warpfold::dtype dtype() const { return type_; }
  [[nodiscard]] exact_kind kind() const { return kind_; }
  [[nodiscard]] const extents& shape() const { return shape_; }
  [[nodiscard]] device_id device() const { return device_; }
  [[nodiscard]] void* stream() const { return stream_; }
  [[nodiscard]] view<std::int64_t> words() const {
    return {words_, {word_count(type_, kind_, shape_)}, device_};
  }

  void reset() { call(wf_exact_field_reset, stream_); }

  // Adds every value, or for products its square, and normalises.
  void add(const input_view& values, const add_options& options = {}) {
    add_arrays(std::array{detail::to_c(values)}, options);
  }

  // Adds the element-wise products of two arrays of one shape, and normalises.
  void add(const input_view& x, const input_view& y, const add_options& options = {}) {
    add_arrays(std::array{detail::to_c(x), detail::to_c(y)}, options);
  }

  // Adds the squares of the values of arrays of any float types. It must hold products of float64.
  void add_squares(std::span<const input_view> arrays, workspace_view workspace = {},
                   call_plan* dry_run = nullptr) {
    require_no_shape("add_squares");
    const wf_exact_sum sum = {words_, detail::to_c(device_), static_cast<wf_exact_kind>(kind_),
                              static_cast<wf_dtype>(type_)};
    const wf_total_norm_options options = {sizeof(options), stream_, workspace, dry_run};
    detail::check(wf_exact_add_squares(&sum, detail::to_c(arrays).data(), std::ssize(arrays), &options));
  }

  // Makes merged words count as one state again, which restores the headroom.
  void normalize() {
    extents no_values = {0};
    for (const std::int64_t extent : shape_) no_values.push_back(extent);
    add_options options;
    options.axes = {0};
    const input_view nothing(nullptr, type_, no_values, device_);
    if (kind_ == exact_kind::weighted) options.weights = nothing;
    add(nothing, options);
  }

  // `other` is of the same kind, type, shape and device. Its work must be done, or on the same stream.
  void merge(const ExactSum& other) {
    const wf_exact_field theirs = other.to_c();
    call(wf_exact_field_merge, &theirs, stream_);
  }

  // Writes `op` of all the values so far to an array on the same device, whose type is the result type. It
  // has the accumulator's shape.
  void round(reduction op, const output_view& output, double correction = 0) const {
    const wf_array array = detail::to_c(output);
    reduce_options options;
    options.correction = correction;
    options.stream = stream_;
    detail::with_c_options(options, [&](const wf_reduce_options& c_options) {
      call(wf_exact_field_round, static_cast<wf_reduction>(op), &array, &c_options);
    });
  }

  // The same as a value, without a shape. Waits, and so can throw on any device if the words are past the
  // headroom.
  template <class Result>
  [[nodiscard]] Result result(reduction op, double correction = 0) const {
    require_no_shape("result");
    std::vector<std::int64_t> copy = host_words(word_count(type_, kind_));
    Result value{};
    ExactSum(view(copy), type_, kind_).round(op, view(&value, {}), correction);
    return value;
  }

  // The sum, which for products is their dot, or the weighted mean.
  template <class Result>
  [[nodiscard]] Result result() const {
    if (kind_ == exact_kind::weighted) return result<Result>(reduction::mean);
    return result<Result>(kind_ == exact_kind::products ? reduction::dot : reduction::sum);
  }

  // How many values it holds, without a shape. Waits.
  [[nodiscard]] std::int64_t count() const {
    require_no_shape("count");
    return host_words(WF_EXACT_COUNT_WORD + 1).back();
  }

  // The words that say how many values each cell holds.
  [[nodiscard]] view<const std::int64_t> counts() const {
    const std::int64_t flags = shape_.empty() ? 0 : word_count(type_, kind_);
    return {words_ + flags + WF_EXACT_COUNT_WORD * detail::checked_size(shape_, "the accumulator"), shape_,
            device_};
  }

  // The stored form, which depends only on the values. Waits.
  [[nodiscard]] std::vector<std::byte> to_bytes() const {
    std::size_t size = 0;
    call(wf_exact_field_save, nullptr, std::size_t{0}, &size, stream_);
    std::vector<std::byte> bytes(size);
    call(wf_exact_field_save, bytes.data(), bytes.size(), &size, stream_);
    return bytes;
  }

  // Replaces the contents with a stored form of the same kind, type and shape. Waits.
  void load(std::span<const std::byte> bytes) {
    call(wf_exact_field_load, bytes.data(), bytes.size(), stream_);
  }

 private:
  [[nodiscard]] wf_exact_field to_c() const {
    return {
        words_,        detail::to_c(device_), static_cast<wf_exact_kind>(kind_), static_cast<wf_dtype>(type_),
        shape_.size(), shape_.data()};
  }

  template <class Function, class... Arguments>
  void call(Function* function, Arguments... arguments) const {
    const wf_exact_field own = to_c();
    detail::check(function(&own, arguments...));
  }

  void require_no_shape(const char* method) const {
    if (!shape_.empty()) {
      detail::fail(status::invalid_argument, method,
                   " is for an accumulator without a shape, and this one has ", to_string(shape_),
                   "; use add, round and counts");
    }
  }

  void add_arrays(std::span<const wf_array> inputs, const add_options& given) {
    reduce_options options;
    options.axes = given.axes;
    options.where = given.where;
    options.skip_nan = given.skip_nan;
    options.stream = stream_;
    options.workspace = given.workspace;
    options.dry_run = given.dry_run;
    options.by = given.by;
    options.weights = given.weights;
    detail::with_c_options(options, [&](const wf_reduce_options& c_options) {
      call(wf_exact_field_add, inputs.data(), static_cast<std::int32_t>(inputs.size()), &c_options);
    });
  }

  [[nodiscard]] std::vector<std::int64_t> host_words(std::int64_t count) const {
    std::vector<std::int64_t> copy(count);
    detail::check(wf_copy({WF_CPU, 0}, copy.data(), detail::to_c(device_), words_,
                          copy.size() * sizeof(std::int64_t), stream_));
    return copy;
  }

  warpfold::dtype type_;
  exact_kind kind_;
  extents shape_;
  std::optional<buffer> owned_;
  std::int64_t* words_;
  device_id device_;
  void* stream_;
};

// The 2-norm of all the values of some arrays, rounded once. They are on one device, and each may be of any
// float or complex type. `output` is one float32 or float64. Does not wait.
inline void total_norm(std::span<const input_view> arrays, const output_view& output,
                       const launch_options& options = {}) {
  const wf_array result = detail::to_c(output);
  const wf_total_norm_options c_options = {sizeof(c_options), options.stream, options.workspace,
                                           options.dry_run};
  detail::check(wf_total_norm(detail::to_c(arrays).data(), std::ssize(arrays), &result, &c_options));
}

}  // namespace warpfold
