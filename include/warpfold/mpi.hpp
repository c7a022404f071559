// An exact all-reduce over MPI. Optional: link your own MPI beside warpfold::warpfold.
#pragma once

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "warpfold/warpfold.hpp"

namespace warpfold {
namespace detail {

// Reached only where the communicator's error handler returns.
inline void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  fail(status::device_error, "MPI failed in an exact all-reduce: ", std::string_view(text, length));
}

// Each state travels after four words that let all ranks reach one verdict without a second message. The
// first two are a tag for its kind and type, and the tag's square: over n ranks they sum to n t and n t^2
// only if every tag is t. The others are the halves of its count, whose sums cannot wrap as the count can.
inline constexpr std::size_t tag_words = 4;

inline std::int64_t tag_of(const ExactSum& sum) {
  return static_cast<std::int64_t>(sum.kind()) * 256 + static_cast<std::int64_t>(sum.dtype());
}

inline void check_merged(const std::int64_t* tagged, const ExactSum& sum, std::size_t index, int ranks) {
  const std::int64_t tag = tag_of(sum);
  if (tagged[0] != ranks * tag || tagged[1] != ranks * tag * tag) {
    fail(status::invalid_argument, "sum ", index,
         " is not of one kind and type on all ranks; give each rank the same sums in the same order");
  }
  const std::int64_t states = tagged[tag_words + WF_EXACT_STATES_WORD];
  if (states > WF_EXACT_HEADROOM) {
    fail(status::invalid_argument, "sum ", index, " would hold ", states, " states, past the headroom of ",
         +WF_EXACT_HEADROOM, "; call normalize between all-reduces");
  }
  if (tagged[2] + (tagged[3] >> 32) > std::numeric_limits<std::int32_t>::max()) {
    fail(status::invalid_argument, "sum ", index,
         " would pass the headroom of 2^63 - 1 values; spread them over several sums");
  }
}

// The words pass through the CPU's memory. That makes one message of them, and serves a GPU with any MPI.
inline void mpi_all_reduce(MPI_Comm communicator, const std::vector<ExactSum*>& sums) {
  int has_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(communicator, &has_two_groups));
  if (has_two_groups != 0) {
    fail(status::invalid_argument,
         "communicator is an inter-communicator; join its two groups with MPI_Intercomm_merge first");
  }

  constexpr wf_device cpu = {WF_CPU, 0};
  std::vector<std::int64_t> message;
  std::vector<std::size_t> starts;
  for (const ExactSum* sum : sums) {
    const view<std::int64_t> words = sum->words();
    const std::int64_t tag = tag_of(*sum);
    starts.push_back(message.size());
    message.resize(message.size() + tag_words + words.size());
    std::int64_t* const tagged = &message[starts.back()];
    check(wf_copy(cpu, tagged + tag_words, to_c(words.device()), words.data(),
                  words.size() * sizeof(std::int64_t), sum->stream()));
    const auto count = static_cast<std::uint64_t>(tagged[tag_words + WF_EXACT_COUNT_WORD]);
    tagged[0] = tag;
    tagged[1] = tag * tag;
    tagged[2] = static_cast<std::int64_t>(count >> 32);
    tagged[3] = static_cast<std::uint32_t>(count);
  }
  if (message.size() > std::numeric_limits<int>::max())
    fail(status::invalid_argument, "the sums have more words than MPI can count; use several calls");

  int ranks = 0;
  check_mpi(MPI_Comm_size(communicator, &ranks));
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, message.data(), static_cast<int>(message.size()), MPI_INT64_T,
                          MPI_SUM, communicator));

  for (std::size_t i = 0; i < sums.size(); ++i) check_merged(&message[starts[i]], *sums[i], i, ranks);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const view<std::int64_t> words = sums[i]->words();
    check(wf_copy(to_c(words.device()), words.data(), cpu, &message[starts[i] + tag_words],
                  words.size() * sizeof(std::int64_t), sums[i]->stream()));
  }
}

}  // namespace detail

namespace mpi {

// Merges each of `sums` with its like on every other rank, in one MPI_Allreduce. All ranks then hold the same
// words. A sum on a GPU waits for its stream. If the ranks' kinds or types differ, a sum would pass the
// headroom, or `communicator` is an inter-communicator, every rank throws and no sum changes.
inline void all_reduce(MPI_Comm communicator, std::span<ExactSum> sums) {
  std::vector<ExactSum*> each;
  for (ExactSum& sum : sums) each.push_back(&sum);
  detail::mpi_all_reduce(communicator, each);
}

template <std::same_as<ExactSum>... Sums>
void all_reduce(MPI_Comm communicator, Sums&... sums) {
  detail::mpi_all_reduce(communicator, {&sums...});
}

}  // namespace mpi
}  // namespace warpfold
