// Random arrays, cut into files and then into chunks, against one call of the library on the whole array.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "arrays/copy.hpp"
#include "arrays/operands.hpp"
#include "commands/reduce.hpp"
#include "io/npy_header.hpp"
#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using testing::HasSubstr;

std::string data_of(const input_view& values) {
  return {static_cast<const char*>(values.data()), packed_bytes(values.dtype(), values.shape())};
}

class chunks : public sandbox {
 protected:
  void check_random_cases(device_id device, int count, bool exact) {
    staging stage({.device = device, .threads = std::nullopt});
    int refused = 0;
    for (int i = 0; i < count && !HasFailure(); ++i) refused += check_random_case(stage, exact) ? 0 : 1;
    EXPECT_LT(refused, count / 3);
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  template <class Range>
  auto one_of(const Range& choices) {
    return choices[below(std::ssize(choices))];
  }

  // Styles 0 and 1 show any change of order in a sum and in a product, 2 has ties, and 3 is nothing but -0.
  double random_real(std::int64_t style, bool specials) {
    constexpr double inf = std::numeric_limits<double>::infinity();
    if (specials && one_in(style == 3 ? 2 : 40)) return one_in(20) && style != 3 ? inf : std::nan("");
    const double normal = std::normal_distribution<double>()(random_);
    if (style == 0) return std::ldexp(normal, static_cast<int>(below(8)) - 6);
    if (style == 1) return 1 + normal / 50;
    return style == 2 ? one_of(std::array{0.0, -0.0, 1.0, -1.0, inf}) : -0.0;
  }

  writable_array random_array(dtype type, const extents& shape) {
    const writable_array array(type, shape);
    const std::int64_t style = below(4);
    const bool specials = one_in(3);
    visit_dtype(type, [&]<class T>(std::type_identity<T>) {
      for (T& value : std::span(static_cast<T*>(array.values.data()), array.values.size())) {
        if constexpr (is_float(dtype_of<T>)) {
          value = static_cast<T>(random_real(style, specials));
        } else if constexpr (std::same_as<T, bool>) {
          value = one_in(2 + 30 * static_cast<int>(style % 2)) == (style < 3);
        } else {
          value = static_cast<T>(style < 2 ? random_() | style : below(3));
        }
      }
    });
    return array;
  }

  extents random_shape() {
    extents shape;
    const std::int64_t rank = 1 + below(4);
    const std::int64_t long_axis = below(rank);
    for (int axis = 0; axis < rank; ++axis) shape.push_back(1 + below(axis == long_axis ? 300 / rank : 5));
    return shape;
  }

  std::vector<std::int64_t> random_cuts(std::int64_t length, std::int64_t parts) {
    std::vector<std::int64_t> cuts = {0, length};
    for (std::int64_t i = 1; i < parts; ++i) cuts.push_back(below(length + 1));
    std::ranges::sort(cuts);
    return cuts;
  }

  // At times big-endian, misaligned or, in a case that has such files, column-major.
  std::string save(const std::string& name, const input_view& values) {
    const bool column_major = has_columns_ && !one_in(4);
    const int size = size_of(values.dtype());
    std::string data = data_of(packed(values, nullptr, storage_order(values.rank(), column_major)).values);
    const std::string header = format_npy_header(values.dtype(), {});
    std::string type = header.substr(header.find("'descr': '") + 10, 3);
    if (size > 1 && values.dtype() != dtype::bfloat16 && one_in(4)) {
      type[0] = '>';
      for (auto at = data.begin(); at != data.end(); at += size) std::reverse(at, at + size);
    }
    const std::string shape = fmt::format("({},)", fmt::join(values.shape(), ", "));
    std::filesystem::remove(path(name));  // Some file systems flush a file that is written over.
    write(name, npy(dict(type, shape, column_major), data, 1, one_in(4) ? 3 : 0));
    return path(name);
  }

  reduce_request random_request(dtype type, int rank, bool exact) {
    reduce_request request;
    do {
      request.op = one_in(3) ? one_of(std::array{reduction::sum, reduction::mean}) : one_of(all_reductions);
    } while ((exact && !has_exact_form(request.op)) ||
             (request.op == reduction::logsumexp && !is_float(type)));
    request.options.exact = exact;
    request.options.skip_nan = one_in(3);
    if (request.op == reduction::var) request.options.correction = 1;
    if ((has_exact_form(request.op) || request.op == reduction::prod) && one_in(3))
      request.result_type = dtype::float64;
    if (one_in(2)) {
      request.options.axes = {};
      for (int axis = 0; axis < rank; ++axis) {
        if (one_in(2)) request.options.axes.push_back(one_in(2) ? axis : axis - rank);
      }
    }
    return request;
  }

  // The only refusals that the manual allows.
  void expect_excuse(const reduce_request& request, const std::string& message) const {
    ASSERT_THAT(message, HasSubstr("is more than --memory allows"));
    if (has_columns_ && message.find("in row-major order") != std::string::npos) return;
    EXPECT_THAT(message, testing::ContainsRegex(request.options.exact ? "^the exact accumulators of"
                                                                      : "^(var|std|norm|logsumexp) cannot"));
  }

  // False if the case was refused.
  bool check_random_case(staging& stage, bool exact) {
    const dtype type = one_in(2) ? one_of(std::array{dtype::float32, dtype::float64}) : one_of(all_dtypes);
    const extents shape = random_shape();
    reduce_request request = random_request(type, shape.size(), exact);
    has_columns_ = one_in(3);

    host_operands all;
    const std::vector<std::int64_t> cuts = random_cuts(shape[0], 1 + below(4));
    for (int operand = 0; operand < input_count(request.op); ++operand) {
      const input_view values = all.inputs.emplace_back(random_array(type, shape).finished()).values;
      for (std::size_t i = 1; i < cuts.size(); ++i)
        request.inputs.push_back(
            save(fmt::format("{}-{}", operand, i), values.slice(0, cuts[i - 1], cuts[i])));
    }
    if (one_in(3)) {
      extents mask_shape = shape;
      for (std::int64_t& extent : mask_shape) extent = one_in(4) ? 1 : extent;
      if (shape.size() > 1 && one_in(4)) mask_shape.erase(0);
      all.where = random_array(dtype::boolean, mask_shape).finished();
      request.where = save("mask", all.where->values);
    }
    reduce_options options = request.options;
    const std::vector<std::int64_t> offsets = random_cuts(shape[0], 1 + below(8));
    if (options.axes.is_all() && one_in(2)) {
      request.offsets = save("offsets", offsets);
      options.offsets = stage.place({offsets, nullptr});
    }
    if (cuts.size() == 2 || !one_in(3))
      request.memory = 1 + packed_bytes(type, shape) * 8 / (1 + below(one_in(4) ? 100 : 12));

    const dtype result = request.result_type.value_or(result_dtype(request.op, type));
    const host_array expected = compute(stage, request.op, result, place(stage, all), options);
    stage.clear();
    SCOPED_TRACE(fmt::format(
        "{} of {} {} to {}, cut at {}, axes {}, memory {}, mask {}, offsets {}", name(request.op), name(type),
        to_string(shape), name(result), cuts, std::vector(options.axes.begin(), options.axes.end()),
        request.memory.value_or(0), request.where.has_value(), request.offsets.has_value()));
    try {
      const host_array actual = reduce_files(request, stage);
      EXPECT_EQ(actual.values.shape(), expected.values.shape());
      EXPECT_EQ(data_of(actual.values), data_of(expected.values));
    } catch (const std::runtime_error& fault) {
      expect_excuse(request, fault.what());
      return false;
    }
    return true;
  }

  std::mt19937_64 random_{1};
  bool has_columns_ = false;
};

TEST_F(chunks, give_the_bits_of_one_call) { check_random_cases(device_id::cpu(), 4000, false); }
TEST_F(chunks, give_the_exact_bits_of_one_call) { check_random_cases(device_id::cpu(), 1000, true); }

class gpu_chunks : public chunks {
 protected:
  void SetUp() override {
    if (devices().size() == 1) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(gpu_chunks, give_the_bits_of_one_call) { check_random_cases(device_id::cuda(), 400, false); }
TEST_F(gpu_chunks, give_the_exact_bits_of_one_call) { check_random_cases(device_id::cuda(), 150, true); }

}  // namespace
}  // namespace warpfold::cli::test
