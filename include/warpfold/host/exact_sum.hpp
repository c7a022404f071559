// An exact accumulator for arrays, inline over the C interface.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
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
};

// The unrounded sum of any number of values, as int64 words whose element-wise sum is a merge. On CUDA its
// work is ordered on its stream, which must outlive it, and only the calls that say so wait.
class ExactSum {
 public:
  // An empty one that owns its words. `type` is that of the values.
  explicit ExactSum(warpfold::dtype type, exact_kind kind = exact_kind::sums, device_id device = {},
                    void* stream = nullptr)
      : owned_(std::in_place, device, word_count(type, kind) * sizeof(std::int64_t), stream),
        sum_(to_c(owned_->data<std::int64_t>(), device, type, kind)),
        stream_(stream) {
    reset();
  }

  // Over `word_count` consecutive words of the caller's, which are left as they are. Zeros are an empty one.
  ExactSum(const view<std::int64_t>& words, warpfold::dtype type, exact_kind kind = exact_kind::sums,
           void* stream = nullptr)
      : sum_(to_c(words.data(), words.device(), type, kind)), stream_(stream) {
    if (words.shape() != extents{word_count(type, kind)} || words.strides()[0] != 1) {
      detail::fail(status::invalid_argument, "words has shape ", to_string(words.shape()), " and strides ",
                   to_string(words.strides()), "; give ", word_count(type, kind), " consecutive ones");
    }
  }

  // What `to_bytes` gave, with its kind and type. Waits.
  [[nodiscard]] static ExactSum from_bytes(std::span<const std::byte> bytes, device_id device = {},
                                           void* stream = nullptr) {
    wf_exact_kind kind = 0;
    wf_dtype type = 0;
    detail::check(wf_exact_describe(bytes.data(), bytes.size(), &kind, &type));
    ExactSum sum(static_cast<warpfold::dtype>(type), static_cast<exact_kind>(kind), device, stream);
    sum.load(bytes);
    return sum;
  }

  [[nodiscard]] static std::int64_t word_count(warpfold::dtype type, exact_kind kind = exact_kind::sums) {
    std::int64_t count = 0;
    detail::check(wf_exact_word_count(static_cast<wf_exact_kind>(kind), static_cast<wf_dtype>(type), &count));
    return count;
  }

  [[nodiscard]] warpfold::dtype dtype() const { return static_cast<warpfold::dtype>(sum_.dtype); }
  [[nodiscard]] exact_kind kind() const { return static_cast<exact_kind>(sum_.kind); }
  [[nodiscard]] device_id device() const {
    return {static_cast<device_kind>(sum_.device.kind), sum_.device.index};
  }
  [[nodiscard]] void* stream() const { return stream_; }
  [[nodiscard]] view<std::int64_t> words() const {
    return {sum_.words, {word_count(dtype(), kind())}, device()};
  }

  void reset() { detail::check(wf_exact_reset(&sum_, stream_)); }

  // Adds every value, or for products its square, and normalises.
  void add(const input_view& values, const add_options& options = {}) {
    add_arrays(std::array{detail::to_c(values)}, options);
  }

  // Adds the element-wise products of two arrays of one shape, and normalises.
  void add(const input_view& x, const input_view& y, const add_options& options = {}) {
    add_arrays(std::array{detail::to_c(x), detail::to_c(y)}, options);
  }

  // Makes merged words count as one state again, which restores the headroom.
  void normalize() { add(input_view(nullptr, dtype(), {0}, device())); }

  // `other` is of the same kind, type and device. Its work must be done, or on the same stream.
  void merge(const ExactSum& other) { detail::check(wf_exact_merge(&sum_, &other.sum_, stream_)); }

  // Writes `op` of all the values so far to one element on the same device, whose type is the result type.
  void round(reduction op, const output_view& output, double correction = 0) const {
    round_state(sum_, op, output, correction, stream_);
  }

  // The same, as a value. Waits, and so can throw on any device if the words are past the headroom.
  template <class Result>
  [[nodiscard]] Result result(reduction op, double correction = 0) const {
    std::vector<std::int64_t> copy = host_words(word_count(dtype(), kind()));
    Result value{};
    round_state(to_c(copy.data(), {}, dtype(), kind()), op, view(&value, {}), correction, nullptr);
    return value;
  }

  // The sum, which for products is their dot.
  template <class Result>
  [[nodiscard]] Result result() const {
    return result<Result>(kind() == exact_kind::products ? reduction::dot : reduction::sum);
  }

  // How many values it holds. Waits.
  [[nodiscard]] std::int64_t count() const { return host_words(WF_EXACT_COUNT_WORD + 1).back(); }

  // The stored form, which depends only on the values. Waits.
  [[nodiscard]] std::vector<std::byte> to_bytes() const {
    std::size_t size = 0;
    detail::check(wf_exact_save(&sum_, nullptr, 0, &size, stream_));
    std::vector<std::byte> bytes(size);
    detail::check(wf_exact_save(&sum_, bytes.data(), bytes.size(), &size, stream_));
    return bytes;
  }

  // Replaces the contents with a stored form of the same kind and type. Waits.
  void load(std::span<const std::byte> bytes) {
    detail::check(wf_exact_load(&sum_, bytes.data(), bytes.size(), stream_));
  }

 private:
  static wf_exact_sum to_c(std::int64_t* words, device_id device, warpfold::dtype type, exact_kind kind) {
    return {words, detail::to_c(device), static_cast<wf_exact_kind>(kind), static_cast<wf_dtype>(type)};
  }

  static wf_reduce_options options_on(void* stream) {
    wf_reduce_options options{};
    options.size = sizeof(options);
    options.stream = stream;
    return options;
  }

  static void round_state(const wf_exact_sum& sum, reduction op, const output_view& output, double correction,
                          void* stream) {
    const wf_array array = detail::to_c(output);
    wf_reduce_options options = options_on(stream);
    options.correction = correction;
    detail::check(wf_exact_round(&sum, static_cast<wf_reduction>(op), &array, &options));
  }

  void add_arrays(std::span<const wf_array> inputs, const add_options& given) {
    const wf_array where = given.where ? detail::to_c(*given.where) : wf_array{};
    wf_reduce_options options = options_on(stream_);
    options.where = given.where ? &where : nullptr;
    options.flags = given.skip_nan ? std::uint64_t{WF_SKIP_NAN} : 0;
    options.workspace = given.workspace;
    options.dry_run = given.dry_run;
    detail::check(wf_exact_add(&sum_, inputs.data(), static_cast<std::int32_t>(inputs.size()), &options));
  }

  [[nodiscard]] std::vector<std::int64_t> host_words(std::int64_t count) const {
    std::vector<std::int64_t> copy(count);
    detail::check(wf_copy({WF_CPU, 0}, copy.data(), sum_.device, sum_.words,
                          copy.size() * sizeof(std::int64_t), stream_));
    return copy;
  }

  std::optional<buffer> owned_;
  wf_exact_sum sum_;
  void* stream_;
};

}  // namespace warpfold
