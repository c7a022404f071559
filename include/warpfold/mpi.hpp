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

// Each sum travels after four words that let all ranks reach one verdict without a second message. The first
// two are a tag for its kind, type and shape, and the tag's square: over n ranks they sum to n t and n t^2
// only if every tag is t. The others are the halves of its count, whose sums cannot wrap as the count can.
inline constexpr std::size_t tag_words = 4;

// A tag must be under 2^20, which leaves 14 bits for a hash of the shape. So about one in 16,000 pairs of
// different shapes goes unnoticed.
inline std::int64_t tag_of(const ExactSum& sum) {
  std::uint64_t hash = 0;
  for (const std::int64_t extent : sum.shape()) hash = (hash + extent + 1) * 0x9e3779b97f4a7c15;
  return static_cast<std::int64_t>(hash >> 50) * 64 + (static_cast<std::int64_t>(sum.kind()) - 1) * 16 +
         static_cast<std::int64_t>(sum.dtype());
}

inline void check_merged(const std::int64_t* tagged, const ExactSum& sum, std::size_t index, int ranks) {
  const std::int64_t tag = tag_of(sum);
  if (tagged[0] != ranks * tag || tagged[1] != ranks * tag * tag) {
    fail(status::invalid_argument, "sum ", index,
         " is not of one kind and type, and one shape, on all ranks; give each rank the same sums in the "
         "same order");
  }
  if (!sum.shape().empty()) return;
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

inline void add_over_ranks(MPI_Comm communicator, std::vector<std::int64_t>& message) {
  if (message.size() > std::numeric_limits<int>::max())
    fail(status::invalid_argument, "the sums have more words than MPI can count; use several calls");
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, message.data(), static_cast<int>(message.size()), MPI_INT64_T,
                          MPI_SUM, communicator));
}

// Some of a sum's words, and their place in a message.
struct message_part {
  const ExactSum* sum;
  std::int64_t first_word;
  std::int64_t words;
  std::size_t start;

  void pack(std::vector<std::int64_t>& message) const {
    check(wf_copy({WF_CPU, 0}, message.data() + start, to_c(sum->device()), sum->words().data() + first_word,
                  words * sizeof(std::int64_t), sum->stream()));
  }
  void unpack(const std::vector<std::int64_t>& message) const {
    check(wf_copy(to_c(sum->device()), sum->words().data() + first_word, {WF_CPU, 0}, message.data() + start,
                  words * sizeof(std::int64_t), sum->stream()));
  }
};

// Adds up the planes of the fields that some rank uses. `flags` is the first message, summed over the ranks.
inline void add_planes(MPI_Comm communicator, const std::vector<message_part>& heads,
                       const std::vector<std::int64_t>& flags) {
  std::vector<message_part> planes;
  std::size_t size = 0;
  for (const message_part& head : heads) {
    const std::int64_t cells = head.sum->words().size() / head.words - 1;
    for (std::int64_t i = 0; cells > 0 && i < head.words; ++i) {
      if (flags[head.start + i] == 0) continue;
      planes.push_back({head.sum, head.words + i * cells, cells, size});
      size += cells;
    }
  }
  if (planes.empty()) return;
  std::vector<std::int64_t> message(size);
  for (const message_part& plane : planes) plane.pack(message);
  add_over_ranks(communicator, message);
  for (const message_part& plane : planes) plane.unpack(message);
}

// The words pass through the CPU's memory. That makes one message of them, and serves a GPU with any MPI. For
// a field, that message has only the flags.
inline void mpi_all_reduce(MPI_Comm communicator, const std::vector<ExactSum*>& sums) {
  int has_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(communicator, &has_two_groups));
  if (has_two_groups != 0) {
    fail(status::invalid_argument,
         "communicator is an inter-communicator; join its two groups with MPI_Intercomm_merge first");
  }

  std::vector<std::int64_t> message;
  std::vector<message_part> heads;
  for (const ExactSum* sum : sums) {
    const message_part head = {sum, 0, ExactSum::word_count(sum->dtype(), sum->kind()),
                               message.size() + tag_words};
    heads.push_back(head);
    message.resize(head.start + head.words);
    head.pack(message);
    std::int64_t* const tagged = &message[head.start - tag_words];
    const auto count = static_cast<std::uint64_t>(tagged[tag_words + WF_EXACT_COUNT_WORD]);
    tagged[0] = tag_of(*sum);
    tagged[1] = tagged[0] * tagged[0];
    tagged[2] = static_cast<std::int64_t>(count >> 32);
    tagged[3] = static_cast<std::uint32_t>(count);
  }
  int ranks = 0;
  check_mpi(MPI_Comm_size(communicator, &ranks));
  add_over_ranks(communicator, message);
  for (std::size_t i = 0; i < sums.size(); ++i)
    check_merged(&message[heads[i].start - tag_words], *sums[i], i, ranks);

  add_planes(communicator, heads, message);
  for (const message_part& head : heads) {
    // Flags that doubled with every all-reduce would wrap.
    for (std::int64_t i = 0; !head.sum->shape().empty() && i < head.words; ++i)
      message[head.start + i] = message[head.start + i] != 0 ? 1 : 0;
    head.unpack(message);
  }
}

}  // namespace detail

namespace mpi {

// Merges each of `sums` with its like on every other rank, in one MPI_Allreduce, and a second one if any
// has a shape. All ranks then hold the same words. A sum on a GPU waits for its stream. If the ranks' kinds,
// types or shapes differ, a sum would pass the headroom, or `communicator` is an inter-communicator, every
// rank throws and no sum changes.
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
