// The definitions of docs/rows.md, as scalar loops. Of the library they use only the exponential, the
// logarithm and the rounding to 16 bits, which have tests of their own.
#include <cmath>
#include <limits>

#include "support/plain_tree.hpp"
#include "support/row_call.hpp"
#include "warpfold/core/logarithm.hpp"

namespace warpfold::test {
namespace {

template <class A>
class row_reference {
 public:
  explicit row_reference(const row_call& work) : work_(work), shape_(work.input.where().shape) {
    const int axis = work.axis < 0 ? work.axis + shape_.size() : work.axis;
    length_ = shape_[axis];
    for (int i = 0; i < shape_.size(); ++i) {
      if (i != axis) row_shape_.push_back(shape_[i]);
      if (i > axis) step_ *= shape_[i];
    }
    rows_ = dense(row_shape_).size();
    input_ = read(work.input, shape_);
    if (work.gradient) gradient_ = read(*work.gradient, work.kind.is_loss() ? row_shape_ : shape_);
    if (work.where) mask_ = read(*work.where, shape_);
    if (work.targets) targets_ = work.targets->numbers();
    weight_ = work.weight ? read(*work.weight, {length_}) : values(work.kind.is_norm() ? length_ : 0, 1);
    if (work.bias && !work.kind.is_backward) bias_ = read(*work.bias, {length_});
    output_.resize(work.output.where.size());
    if (work.weight_gradient) weight_terms_.resize(input_.size());
  }

  std::vector<std::vector<uint64_t>> run() {
    for (row_ = 0; row_ < rows_; ++row_) {
      first_ = row_ / step_ * step_ * length_ + row_ % step_;
      if (work_.kind.is_loss()) {
        cross_entropy();
      } else if (work_.kind.is_norm()) {
        norm();
      } else {
        work_.kind.is_backward ? softmax_backward() : softmax();
      }
    }
    std::vector<std::vector<uint64_t>> results = {bits(work_.output.type, output_)};
    if (work_.weight_gradient)
      results.push_back(bits(work_.weight_gradient->type, column_sums(weight_terms_)));
    if (work_.bias_gradient) results.push_back(bits(work_.bias_gradient->type, column_sums(gradient_)));
    return results;
  }

 private:
  using values = std::vector<A>;
  static constexpr A infinity = std::numeric_limits<A>::infinity();
  static constexpr A not_a_number = std::numeric_limits<A>::quiet_NaN();

  static values read(const array& from, const extents& shape) {
    const std::vector<int64_t> places = from.where().repeated_to(shape).places();
    values all(places.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = decode<A>(from.type(), from.get(places[i]));
    return all;
  }

  static std::vector<uint64_t> bits(dtype type, const values& all) {
    std::vector<uint64_t> words(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) words[i] = float_bits(type, all[i]);
    return words;
  }

  [[nodiscard]] int64_t at(int64_t i) const { return first_ + i * step_; }
  [[nodiscard]] bool is_kept(int64_t i) const { return !work_.where || mask_[at(i)] != 0; }
  [[nodiscard]] A x(int64_t i) const { return input_[at(i)]; }
  [[nodiscard]] A g(int64_t i) const { return gradient_[at(i)]; }
  [[nodiscard]] bool is_log() const { return work_.kind.function == row_function::log_softmax; }

  template <class Term>
  [[nodiscard]] A sum(const Term& term) const {
    return plain_tree<A>(length_, term);
  }
  template <class Term>
  [[nodiscard]] A mean(const Term& term) const {
    return sum(term) / static_cast<A>(length_);
  }
  template <class Result>
  void write(const Result& result, A left_out = 0) {
    for (int64_t i = 0; i < length_; ++i) output_[at(i)] = is_kept(i) ? result(i) : left_out;
  }

  struct exponentials {
    A peak;
    values terms;
    A total;
  };

  [[nodiscard]] exponentials exponentiate() const {
    exponentials row = {-infinity, values(length_), 0};
    for (int64_t i = 0; i < length_; ++i) row.peak = is_kept(i) && x(i) > row.peak ? x(i) : row.peak;
    for (int64_t i = 0; i < length_; ++i)
      row.terms[i] = is_kept(i) ? detail::exponential(x(i) - row.peak) : 0;
    row.total = sum([&](int64_t i) { return row.terms[i]; });
    return row;
  }

  void softmax() {
    const exponentials row = exponentiate();
    const A log_total = detail::logarithm(row.total);
    const A scale = 1 / row.total;
    if (is_log()) return write([&](int64_t i) { return x(i) - row.peak - log_total; }, -infinity);
    write([&](int64_t i) { return row.terms[i] * scale; });
  }

  void softmax_backward() {
    const A total = sum([&](int64_t i) { return !is_kept(i) ? 0 : is_log() ? g(i) : g(i) * x(i); }) + 0;
    if (is_log()) return write([&](int64_t i) { return std::fma(detail::exponential(x(i)), -total, g(i)); });
    write([&](int64_t i) { return x(i) * (g(i) - total); });
  }

  void cross_entropy() {
    if (targets_[row_] == work_.ignore_index) return;
    const bool is_valid = targets_[row_] >= 0 && targets_[row_] < length_;
    const int64_t target = is_valid ? static_cast<int64_t>(targets_[row_]) : -1;
    const exponentials row = exponentiate();
    if (!work_.kind.is_backward) {
      output_[row_] = is_valid ? detail::logarithm(row.total) - (x(target) - row.peak) : not_a_number;
      return;
    }
    const A scale = 1 / row.total;
    const A given = is_valid ? gradient_[row_] : not_a_number;
    write([&](int64_t i) {
      return (i == target ? std::fma(row.terms[i], scale, A{-1}) : row.terms[i] * scale) * given;
    });
  }

  void norm() {
    const bool centres = work_.kind.function == row_function::layer_norm;
    const A centre = centres ? mean([&](int64_t i) { return x(i); }) : 0;
    const A residual = centres ? mean([&](int64_t i) { return x(i) - centre; }) : 0;
    A variance = mean([&](int64_t i) { return (x(i) - centre) * (x(i) - centre); });
    variance = std::fma(-residual, residual, variance);
    const auto eps = static_cast<A>(work_.eps.value_or(centres ? 1e-5 : 1e-6));
    const A scale = 1 / std::sqrt((variance < 0 ? 0 : variance) + eps);
    const auto z = [&](int64_t i) { return (x(i) - centre - residual) * scale; };
    if (!work_.kind.is_backward)
      return write(
          [&](int64_t i) { return work_.bias ? std::fma(z(i), weight_[i], bias_[i]) : z(i) * weight_[i]; });

    const auto h = [&](int64_t i) { return g(i) * weight_[i]; };
    const A slope = mean([&](int64_t i) { return h(i) * z(i); });
    const A offset = centres ? mean(h) : 0;
    write([&](int64_t i) { return (h(i) - std::fma(z(i), slope, offset)) * scale; });
    for (int64_t i = 0; work_.weight_gradient && i < length_; ++i) weight_terms_[at(i)] = g(i) * z(i);
  }

  [[nodiscard]] values column_sums(const values& terms) const {
    values sums(length_);
    for (int64_t i = 0; i < length_; ++i)
      sums[i] = plain_tree<A>(rows_, [&](int64_t row) { return terms[row * length_ + i]; });
    return sums;
  }

  const row_call& work_;
  extents shape_;
  extents row_shape_;
  int64_t length_ = 0;
  int64_t rows_ = 0;
  int64_t step_ = 1;  // Between the values of a row, in row-major order.
  int64_t row_ = 0;
  int64_t first_ = 0;
  values input_, gradient_, mask_, weight_, bias_, output_, weight_terms_;
  std::vector<number> targets_;
};

}  // namespace

std::vector<std::vector<uint64_t>> reference_bits(const row_call& work) {
  return work.is_double() ? row_reference<double>(work).run() : row_reference<float>(work).run();
}

}  // namespace warpfold::test
