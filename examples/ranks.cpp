// Exact sums over the ranks of an MPI job: by one call, and by an all-reduce of your own.
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>
#include <warpfold/mpi.hpp>

namespace {

namespace wf = warpfold;

bool by_one_call(int ranks) {
  const std::array force = {1e300, 2.0, -1e300};
  const std::array distance = {3.0, 3.0, 3.0};
  const std::array temperature = {290.0F, 0.0F, 294.0F};
  const std::array inside = {true, false, true};

  wf::ExactSum energy(wf::dtype::float64, wf::exact_kind::products);
  wf::ExactSum heat(wf::dtype::float32, wf::exact_kind::moments);
  energy.add(force, distance);
  heat.add(temperature, {.where = inside});
  wf::mpi::all_reduce(MPI_COMM_WORLD, energy, heat);

  const auto work = energy.result<double>(wf::reduction::dot);
  const auto spread = heat.result<float>(wf::reduction::var);
  return work == 6.0 * ranks && spread == 4;
}

bool by_the_words(int ranks) {
  const std::array shard = {1e300, 1.0, -1e300};

  std::vector<std::int64_t> words(warpfold::ExactSum::word_count(warpfold::dtype::float64));
  warpfold::ExactSum total(words, warpfold::dtype::float64);
  total.add(shard);
  const auto count = static_cast<int>(words.size());
  MPI_Allreduce(MPI_IN_PLACE, words.data(), count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  const auto sum = total.result<double>();
  return sum == ranks;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool first = by_one_call(ranks);
  const bool second = by_the_words(ranks);
  MPI_Finalize();
  std::puts(first && second ? "ok" : "WRONG");
  return first && second ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
