// Each rank compares with what one process gets, or with a known value, so all counts of ranks agree too.
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cmath>
#include <warpfold/mpi.hpp>

#include "distributed/ranks.hpp"
#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

WARPFOLD_SUITE(Mpi);

TEST_P(Mpi, GivesTheTrueSumOfAnySharding) {
  std::mt19937_64 draws(1);
  for (int idle = 0; idle <= rank_count(); ++idle) {
    // Just above a tie: a sum that loses the smallest value, or rounds twice, gives 1.
    const auto singles = cancelling<float>({1, 0x1p-24F, 0x1p-149F}, 5000, draws);
    const auto doubles = cancelling<double>({1, 0x1p-53, 0x1p-1074}, 5000, draws);
    ExactSum narrow = sum_of(shard(singles, idle, draws), exact_kind::sums, device());
    ExactSum wide = sum_of(shard(doubles, idle, draws), exact_kind::sums, device());
    mpi::all_reduce(MPI_COMM_WORLD, narrow, wide);
    EXPECT_EQ(narrow.result<float>(), 1 + 0x1p-23F);
    EXPECT_EQ(wide.result<double>(), 1 + 0x1p-52);
    EXPECT_EQ(wide.count(), 10003);
  }
}

TEST_P(Mpi, GivesEveryKindAndTypeTheStateOfOneProcess) {
  std::mt19937_64 draws(2);
  std::vector<ExactSum> sums;
  std::vector<std::vector<std::byte>> expected;
  for (const dtype type : all_dtypes) {
    std::vector<std::uint64_t> bits(3001);
    for (std::uint64_t& word : bits) word = draws() & 0xbfffbfffbfffbfff;  // No exponent is all ones.
    const input_view values(bits.data(), type, {std::ssize(bits)});
    for (const exact_kind kind : {exact_kind::sums, exact_kind::products, exact_kind::moments}) {
      sums.push_back(sum_of(shard(values, static_cast<int>(sums.size() % 8), draws), kind, device()));
      expected.push_back(sum_of(values, kind).to_bytes());
    }
  }
  mpi::all_reduce(MPI_COMM_WORLD, sums);
  for (std::size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(sums[i].to_bytes(), expected[i]) << i;
}

TEST_P(Mpi, GivesAFieldTheStateOfOneProcess) {
  // Each rank uses other planes.
  const auto day_of = [](int rank) {
    return std::vector<double>{std::ldexp(1.5, 70 * rank), -0.0, 1.0 / (rank + 3)};
  };
  ExactSum own = ExactSum::field({3}, dtype::float64, exact_kind::moments);
  ExactSum whole = ExactSum::field({3}, dtype::float64, exact_kind::moments);
  own.add(day_of(this_rank()));
  for (int rank = 0; rank < rank_count(); ++rank) whole.add(day_of(rank));
  ExactSum field = ExactSum::from_bytes(own.to_bytes(), device());
  ExactSum single = sum_of(day_of(0), exact_kind::sums, device());
  mpi::all_reduce(MPI_COMM_WORLD, field, single);
  EXPECT_EQ(field.to_bytes(), whole.to_bytes());
  EXPECT_EQ(single.count(), 3 * rank_count());

  if (rank_count() == 1) return;
  ExactSum odd = ExactSum::field({this_rank() == 0 ? 3 : 4}, dtype::float64, exact_kind::sums, device());
  EXPECT_THAT([&] { mpi::all_reduce(MPI_COMM_WORLD, odd); }, ThrowsMessage<error>(HasSubstr("one shape")));
}

TEST_P(Mpi, GivesAVarianceThatNoOffsetDisturbs) {
  std::mt19937_64 draws(3);
  std::vector<double> values;
  for (int i = -500; i <= 500; ++i) values.push_back(0x1p52 + i);
  ExactSum moments = sum_of(shard(values, 1, draws), exact_kind::moments, device());
  mpi::all_reduce(MPI_COMM_WORLD, moments);
  EXPECT_EQ(moments.result<double>(reduction::mean), 0x1p52);
  EXPECT_EQ(moments.result<double>(reduction::var), 83500);  // (n^2 - 1) / 12
}

TEST_P(Mpi, CarriesSpecialValues) {
  using limits = std::numeric_limits<double>;
  const auto bits_of_sum = [&](const std::vector<double>& values) {
    ExactSum sum(dtype::float64, exact_kind::sums, device());
    for (std::size_t i = this_rank(); i < values.size(); i += rank_count())
      sum.merge(sum_of(view(&values[i], {1}), exact_kind::sums, device()));
    mpi::all_reduce(MPI_COMM_WORLD, sum);
    return std::bit_cast<std::uint64_t>(sum.result<double>());
  };
  const std::pair<std::vector<double>, double> cases[] = {
      {{}, 0.0},
      {{-0.0, -0.0}, -0.0},
      {{-0.0, 0.0}, 0.0},
      {{limits::max(), limits::max(), -limits::max()}, limits::max()},
      {{1, -limits::infinity()}, -limits::infinity()},
      {{limits::infinity(), -limits::infinity()}, limits::quiet_NaN()},
      {{1, 2, -limits::quiet_NaN()}, limits::quiet_NaN()}};
  for (const auto& [values, sum] : cases)
    EXPECT_EQ(bits_of_sum(values), std::bit_cast<std::uint64_t>(sum)) << sum;
}

TEST_P(Mpi, KeepsToItsCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, this_rank() % 2, 0, &half);
  ExactSum sum = sum_of(std::array{1.0F}, exact_kind::sums, device());
  mpi::all_reduce(half, sum);
  mpi::all_reduce(half, std::span<ExactSum>());
  EXPECT_EQ(sum.result<float>(), (rank_count() + 1 - this_rank() % 2) / 2);
  MPI_Comm_free(&half);
}

TEST_P(Mpi, RefusesOnEveryRankWhereTypesDiffer) {
  if (rank_count() == 1) GTEST_SKIP() << "one rank agrees with itself";
  // Of one size. With three ranks, the middle one's tag is the mean of all.
  const std::array types = {dtype::float16, dtype::bfloat16, dtype::float32};
  ExactSum good = sum_of(std::array{1.0F}, exact_kind::sums, device());
  ExactSum odd(types[this_rank() % 3], exact_kind::sums, device());
  EXPECT_THAT([&] { mpi::all_reduce(MPI_COMM_WORLD, good, odd); },
              ThrowsMessage<error>(HasSubstr("sum 1 is not of one kind and type")));
  EXPECT_EQ(good.count(), 1);
}

TEST_P(Mpi, RefusesOnEveryRankPastTheHeadroom) {
  if (rank_count() == 1) GTEST_SKIP() << "one rank adds no states";
  ExactSum sum = sum_of(std::array{1.0}, exact_kind::sums, device());
  std::int64_t states = 1;
  for (; states * rank_count() <= WF_EXACT_HEADROOM; states *= rank_count())
    mpi::all_reduce(MPI_COMM_WORLD, sum);
  EXPECT_THAT([&] { mpi::all_reduce(MPI_COMM_WORLD, sum); }, ThrowsMessage<error>(HasSubstr("headroom")));
  EXPECT_EQ(sum.result<double>(), states);
  sum.normalize();
  mpi::all_reduce(MPI_COMM_WORLD, sum);
  EXPECT_EQ(sum.result<double>(), states * rank_count());
}

TEST_P(Mpi, RefusesOnEveryRankPastTheLargestCount) {
  if (rank_count() == 1) GTEST_SKIP() << "one rank adds no values";
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const auto counting = [&](std::int64_t count) {
    const ExactSum sum = sum_of(std::array{1.0}, exact_kind::sums);
    sum.words().data()[WF_EXACT_COUNT_WORD] = count;
    return ExactSum::from_bytes(sum.to_bytes(), device());
  };
  ExactSum fitting = counting(this_rank() == 0 ? most - (rank_count() - 1) : 1);
  mpi::all_reduce(MPI_COMM_WORLD, fitting);
  EXPECT_EQ(fitting.count(), most);
  // The sum of an odd number of such counts wraps to a positive one.
  EXPECT_THAT([&] { mpi::all_reduce(MPI_COMM_WORLD, fitting); }, ThrowsMessage<error>(HasSubstr("2^63 - 1")));
  EXPECT_EQ(fitting.result<double>(), rank_count());
}

TEST_P(Mpi, RefusesAnInterCommunicator) {
  if (rank_count() == 1) GTEST_SKIP() << "one rank makes no two groups";
  const int group = this_rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, group, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - group, 0, &between);
  ExactSum sum = sum_of(std::array{1.0F}, exact_kind::sums, device());
  EXPECT_THAT([&] { mpi::all_reduce(between, sum); }, ThrowsMessage<error>(HasSubstr("MPI_Intercomm_merge")));
  EXPECT_EQ(sum.count(), 1);
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}

TEST_P(Mpi, ThrowsAnErrorThatMpiReturns) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  ExactSum sum(dtype::float32, exact_kind::sums, device());
  EXPECT_THAT([&] { mpi::all_reduce(MPI_COMM_NULL, sum); }, ThrowsMessage<error>(HasSubstr("MPI failed")));
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

}  // namespace
}  // namespace warpfold::test
