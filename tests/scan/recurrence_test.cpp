// The linear recurrence, bit for bit against the plain reference.
#include <array>
#include <numeric>
#include <string_view>
#include <vector>

#include "support/fixture.hpp"
#include "support/random_values.hpp"
#include "support/recurrence_call.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

constexpr std::array narrow_dtypes = {dtype::float32, dtype::bfloat16, dtype::float16};

class Recurrence : public device_test {
 protected:
  // On a GPU, the plan must also start with `kernel`.
  void check_case(const recurrence_case& work, std::string_view kernel = "",
                  call_site site = call_site::here()) {
    const recurrence_stage staged(work, device(), random());
    if (device().kind == device_kind::cuda) {
      EXPECT_EQ(staged.plan().substr(0, kernel.size()), kernel) << to_string(work);
    }
    staged.launch();
    expect(staged.is_right(), site);
  }

  // Draws the direction, `initial`, the kind of `a` and where the output lies.
  recurrence_case with_any_options(recurrence_case work) {
    work.reverse = random().chance(0.5);
    if (random().chance(0.5)) {
      work.initial = dense(work.initial_shape());
      work.initial_type = random().pick(float_dtypes);
    } else if (random().chance(0.3)) {
      work.initial_number = 0.1;
    }
    if (random().chance(0.5)) {
      work.a = work.b;
    } else if (random().chance(0.5)) {
      work.a = dense(with_some_ones(work.b.shape));
    }
    if (random().chance(0.3))
      work.in_place =
          work.a && work.a->shape == work.b.shape && random().chance(0.5) ? written_over::a : written_over::b;
    return work;
  }

  extents with_some_ones(extents shape) {
    for (int64_t& extent : shape) extent = random().chance(0.5) ? 1 : extent;
    return shape;
  }

  // Checks a plain float32 case, and then one of any type and options.
  void sweep_cases(recurrence_case work, call_site site = call_site::here()) {
    recurrence_case plain = work;
    plain.a = work.b;
    check_case(plain, "", site);
    work.type = random().pick(float_dtypes);
    check_case(with_any_options(work), "", site);
  }

  static recurrence_case cut(const std::vector<int64_t>& lengths, int64_t columns = 1) {
    return {.b = dense({std::reduce(lengths.begin(), lengths.end()), columns}), .segments = lengths};
  }
};

INSTANTIATE_TEST_SUITE_P(, Recurrence, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Recurrence, GivesDiscountedReturns) {
  device_array memory(device());
  array rewards = array_of(dtype::float32, {1, 0, 8});
  const output_view values = memory.upload(rewards);
  linear_recurrence(0.5, values, values, {.initial = 16.0, .reverse = true});
  memory.download(rewards);
  EXPECT_EQ(rewards.numbers(), (std::vector<number>{5, 8, 16}));
}

TEST_P(Recurrence, EveryLengthUpTo70) {
  for (int64_t length = 0; length <= 70; ++length) {
    sweep_cases({.b = dense({length})});
    sweep_cases({.b = dense({1 + random().below(300), length}), .axis = 1});
    sweep_cases({.b = dense({length, 1 + random().below(100)})});
  }
}

TEST_P(Recurrence, LengthsAroundPowersOfTwo) {
  for (int power = 7; power <= 17; ++power) {
    for (const int64_t step : {-8, -1, 0, 1, 8}) {
      const int64_t length = (int64_t{1} << power) + step;
      sweep_cases({.b = dense({length})});
      if (power <= 13) sweep_cases({.b = dense({11, length}), .axis = 1});
      if (power <= 11) sweep_cases({.b = dense({length, random().pick({2, 5, 31, 32, 33, 64, 65})})});
    }
  }
}

TEST_P(Recurrence, AlignedRowsOfEachTypeAndDirection) {
  for (const dtype type : narrow_dtypes) {
    for (const bool reverse : {false, true}) {
      for (const int64_t length : {264, 512, 1000, 1544, 4096, 9000}) {
        const layout rows = dense({9, length});
        recurrence_case work = {.b = rows, .axis = 1, .type = type, .reverse = reverse};
        check_case(work, "scan_rows");
        work.initial = dense({9});
        for (const layout& a : {rows, dense({length}), dense({9, 1})}) {
          work.a = a;
          check_case(work, "scan_rows");
        }
      }
      // The last vector of each row is partial.
      const layout rows = padded(3, 5003, 5).shifted(reverse ? 5 : 0);
      check_case({.b = rows, .axis = 1, .type = type, .a = rows, .reverse = reverse}, "scan_rows");
      check_case({.b = rows, .axis = 1, .type = type, .reverse = reverse}, "scan_rows");
    }
  }
}

// So many tiles that blocks defer them, and that their totals make a tree of several levels.
TEST_P(Recurrence, LongSequences) {
  const layout flat = dense({4'500'003});
  check_case({.b = flat, .a = flat, .initial_number = 3}, "scan_rows");
  check_case(
      {.b = dense({3, 900'000}), .axis = 1, .type = dtype::bfloat16, .initial = dense({3}), .reverse = true},
      "scan_rows");
  check_case({.b = dense({700'001}).shifted(1), .a = dense({700'001})}, "scan_strided");
  check_case({.b = dense({20'000, 70}), .a = dense({20'000, 70}), .initial = dense({70})}, "scan_strided");
  check_case({.b = dense({100'000, 3}), .type = dtype::float64, .a = dense({3})}, "scan_strided");
}

TEST_P(Recurrence, EveryMixOfTypes) {
  for (const dtype type : float_dtypes) {
    for (const dtype a_type : float_dtypes) {
      for (const dtype result : {type, dtype::float32, dtype::float64}) {
        if (size_of(result) < size_of(type) || (a_type == dtype::float64 && result != a_type)) continue;
        for (recurrence_case work : {recurrence_case{.b = dense({3, 1000}), .axis = 1},
                                     recurrence_case{.b = dense({600, 70})}, cut({3, 0, 2500, 40}, 2)}) {
          work.type = type;
          work.a = work.b;
          work.a_type = a_type;
          work.result = result;
          check_case(work);
        }
      }
    }
  }
}

TEST_P(Recurrence, EachArrayMisaligned) {
  for (const dtype type : float_dtypes) {
    const layout rows = dense({2, 4800});
    for (const int64_t shift : {1, 2, 4}) {
      const layout moved = rows.shifted(shift);
      check_case({.b = moved, .axis = 1, .type = type, .a = rows, .output = rows});
      check_case({.b = rows, .axis = 1, .type = type, .a = moved, .reverse = true});
      check_case({.b = rows, .axis = 1, .type = type, .a = rows, .output = moved});
    }
    check_case({.b = rows, .axis = 1, .type = type, .a = rows.flipped(1)});
    check_case({.b = rows, .axis = 1, .type = type, .a = rows, .output = rows.flipped(1)});
  }
}

TEST_P(Recurrence, AnyStrides) {
  for (int draw = 0; draw < 300; ++draw) {
    extents shape;
    for (int rank = 1 + random().below(4); rank > 0; --rank) shape.push_back(1 + random().below(7));
    shape[random().below(shape.size())] = 1 + random().below(600);
    recurrence_case work = {.b = scrambled(shape, random()), .type = random().pick(float_dtypes)};
    if (random().chance(0.3)) {
      work.segments = random_lengths(shape[0], random());
    } else {
      work.axis = random().below(shape.size());
    }
    work = with_any_options(work);
    if (work.a) work.a = scrambled(work.a->shape, random());
    if (work.initial) work.initial = scrambled(with_some_ones(work.initial->shape), random());
    work.output = scrambled(shape, random());
    check_case(work);
  }
}

TEST_P(Recurrence, BatchesOfSequencesWithChannels) {
  const layout batch = dense({3, 700, 96});
  for (const layout& a : {batch, dense({96}), dense({3, 700, 1}), dense({3, 1, 96})})
    check_case({.b = batch, .axis = 1, .type = dtype::bfloat16, .a = a, .initial = dense({3, 96})},
               "scan_strided");
}

TEST_P(Recurrence, Segments) {
  for (const int64_t edge : {4, 16, 32, 64, 1024, 2048, 4096}) {
    for (const int64_t columns : {1, 3, 33})
      sweep_cases(cut({0, edge - 1, edge, 0, 0, edge + 1, 1, 2 * edge + 5, 0}, columns));
  }
  for (int draw = 0; draw < 30; ++draw) {
    const int64_t columns = random().pick({1, 1, 2, 40});
    sweep_cases(cut(random_lengths(60'000 / columns, random()), columns));
  }
  for (const bool reverse : {false, true}) {
    for (recurrence_case work : {cut({5, 300'001, 0, 77}), cut(std::vector<int64_t>(9000, 3), 2)}) {
      work.a = work.b;
      work.initial = dense(work.initial_shape());
      work.reverse = reverse;
      check_case(work, "scan_by_offsets");
    }
  }
}

TEST_P(Recurrence, SpecialValues) {
  for (const dtype type : float_dtypes) {
    for (recurrence_case work :
         {recurrence_case{.b = dense({40, 512}), .axis = 1}, recurrence_case{.b = dense({300, 50})},
          cut(std::vector<int64_t>(100, 90))}) {
      work.type = type;
      work.a = work.b;
      recurrence_stage staged(work, device(), random());
      sprinkle_special_values(staged.a(), 0.005, random());
      sprinkle_special_values(staged.b(), 0.005, random());
      staged.upload();
      staged.launch();
      expect(staged.is_right());
    }
  }
}

TEST_P(Recurrence, TheFirstFactorCountsOnlyWithInitial) {
  device_array factors(device());
  device_array terms(device());
  const output_view a = factors.upload(array_of(dtype::float32, {nan, 2}));
  array b = array_of(dtype::float32, {-0.0, -0.0});
  const output_view h = terms.upload(b);
  linear_recurrence(a, h, h);
  terms.download(b);
  EXPECT_EQ(b.elements(), (std::vector<uint64_t>{0x80000000, 0x80000000}));
  linear_recurrence(a, h, h, {.initial = 0.0});
  terms.download(b);
  EXPECT_EQ(b.elements(), (std::vector<uint64_t>{0x7fc00000, 0x7fc00000}));
}

TEST_P(Recurrence, AnyNumberOfThreads) {
  if (device().kind != device_kind::cpu) GTEST_SKIP() << "only the CPU has a thread count";
  for (const int threads : {1, 3, 8}) {
    set_thread_count(threads);
    sweep_cases({.b = dense({2000, 300}), .axis = threads % 2});
    sweep_cases(cut(random_lengths(600'000, random())));
  }
  set_thread_count(0);
}

TEST_P(Recurrence, BadOffsetsOnAGpuStayInsideTheArrays) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "the CPU refuses them";
  for (int draw = 0; draw < 20; ++draw) {
    recurrence_case work = cut(std::vector<int64_t>(200, 100), random().pick({1, 5}));
    work.a = work.b;
    work.initial = dense(work.initial_shape());
    work.reverse = random().chance(0.5);
    recurrence_stage staged(work, device(), random());
    array& offsets = staged.offsets();
    for (const int64_t place : offsets.where().places()) {
      if (random().chance(0.2)) offsets.set(place, random().bits() >> random().pick({0, 48, 50}));
    }
    staged.upload();
    staged.launch();
    expect(staged.keeps_its_guards());
  }
}

TEST(RecurrenceArguments, BadOnesAreRefusedAndWriteNothing) {
  std::vector<float> memory(12, 1);
  std::vector<float> results(6, 7);
  std::vector<double> wide(6);
  std::vector<std::int32_t> integers = {0, 1, 1, 1, 1, 1};
  const view<float> b(memory.data(), {2, 3});
  const view<float> out(results.data(), {2, 3});
  const view<double> doubles(wide.data(), {2, 3});
  const view<std::int32_t> whole(integers.data(), {2, 3});
  const view<float> two(memory.data(), {2});
  const view<float> later(memory.data() + 1, {2, 3});
  const auto refuses = [](const array_or_number& a, const input_view& terms, const output_view& output,
                          const recurrence_options& options, wf_status code, std::string_view words) {
    return throws([&] { linear_recurrence(a, terms, output, options); }, code, {words});
  };
  EXPECT_TRUE(refuses(0.5, b, out, {}, WF_INVALID_AXIS, "axis is missing"));
  EXPECT_TRUE(refuses(0.5, b, out, {.axis = 2}, WF_INVALID_AXIS, "out of range"));
  EXPECT_TRUE(refuses(0.5, b, out, {.axis = 1, .offsets = integers}, WF_INVALID_AXIS, "offsets cut axis 0"));
  EXPECT_TRUE(refuses(0.5, b, out, {.offsets = integers}, WF_INVALID_ARGUMENT, "offsets"));
  EXPECT_TRUE(refuses(0.5, whole, out, {.axis = 0}, WF_UNSUPPORTED_TYPE, "b is int32"));
  EXPECT_TRUE(refuses(whole, b, out, {.axis = 0}, WF_UNSUPPORTED_TYPE, "a is int32"));
  EXPECT_TRUE(refuses(0.5, b, out, {.axis = 0, .initial = whole}, WF_UNSUPPORTED_TYPE, "initial is int32"));
  EXPECT_TRUE(refuses(0.5, b, whole, {.axis = 0}, WF_UNSUPPORTED_TYPE, "output is int32"));
  EXPECT_TRUE(refuses(0.5, doubles, out, {.axis = 0}, WF_UNSUPPORTED_TYPE, "b is float64"));
  EXPECT_TRUE(refuses(doubles, b, out, {.axis = 0}, WF_UNSUPPORTED_TYPE, "a is float64"));
  EXPECT_TRUE(refuses(two, b, out, {.axis = 0}, WF_INVALID_ARGUMENT, "a has shape (2)"));
  EXPECT_TRUE(
      refuses(0.5, b, out, {.axis = 0, .initial = two}, WF_INVALID_ARGUMENT, "initial has shape (2)"));
  EXPECT_TRUE(refuses(0.5, b, results, {.axis = 0}, WF_INVALID_ARGUMENT, "output has shape (6)"));
  EXPECT_TRUE(refuses(0.5, b, later, {.axis = 0}, WF_INVALID_ARGUMENT, "overlaps b"));
  EXPECT_TRUE(refuses(later, b, b, {.axis = 0}, WF_INVALID_ARGUMENT, "overlaps a"));
  EXPECT_TRUE(refuses(0.5, b, b, {.axis = 1, .initial = two}, WF_INVALID_ARGUMENT, "overlaps initial"));
  EXPECT_EQ(results, std::vector<float>(6, 7));
  EXPECT_EQ(memory, std::vector<float>(12, 1));
}

TEST(RecurrenceArguments, TheCInterfaceTakesEachTermOnce) {
  std::vector<float> values = {1, 2, 3};
  const output_view all = values;
  const wf_array c = detail::to_c(all);
  const double half = 0.5;
  wf_recurrence_options options{};
  options.size = sizeof(options);
  EXPECT_TRUE(is_refusal(wf_linear_recurrence(nullptr, &c, &c, nullptr), WF_INVALID_ARGUMENT, {"both null"}));
  EXPECT_TRUE(
      is_refusal(wf_linear_recurrence(&c, nullptr, &c, nullptr), WF_INVALID_ARGUMENT, {"b is a null"}));
  options.a_value = &half;
  EXPECT_TRUE(is_refusal(wf_linear_recurrence(&c, &c, &c, &options), WF_INVALID_ARGUMENT, {"both given"}));
  options.flags = WF_EXCLUSIVE;
  EXPECT_TRUE(is_refusal(wf_linear_recurrence(nullptr, &c, &c, &options), WF_INVALID_ARGUMENT, {"flags"}));
  options.flags = 0;
  options.initial = &c;
  options.initial_value = &half;
  EXPECT_TRUE(
      is_refusal(wf_linear_recurrence(nullptr, &c, &c, &options), WF_INVALID_ARGUMENT, {"initial_value"}));
  EXPECT_EQ(wf_linear_recurrence(&c, &c, &c, nullptr), WF_OK);
  EXPECT_EQ(values, (std::vector<float>{1, 4, 15}));
}

}  // namespace
}  // namespace warpfold::test
