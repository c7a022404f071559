// Checking an exact accumulator that a caller describes.
#pragma once

#include <optional>
#include <string_view>

#include "plan/exact_state.hpp"

namespace warpfold::detail {

inline constexpr std::string_view accumulator_role = "the accumulator";

std::string_view kind_name(exact_kind kind);
std::string_view results_of(exact_kind kind);  // Those that it can give, in words.

// A single accumulator as a field of rank 0. It converts to a pointer, which is null if the caller's was.
class single_field {
 public:
  explicit single_field(const wf_exact_sum* sum) {
    if (sum != nullptr) field_ = {sum->words, sum->device, sum->kind, sum->dtype, 0, nullptr};
  }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator const wf_exact_field*() const { return field_ ? &*field_ : nullptr; }

 private:
  std::optional<wf_exact_field> field_;
};

// Everything but the words and their device.
exact_state checked_description(const wf_exact_field* field, std::string_view role = accumulator_role);
exact_state checked_state(const wf_exact_field* field, void* stream,
                          std::string_view role = accumulator_role);

inline input_view words_of(const exact_state& sum) { return view(sum.words, {sum.word_count()}, sum.device); }
inline bool on_cpu(const exact_state& sum) { return sum.device.kind == device_kind::cpu; }

void require_beside(const exact_state& sum, device_id device, std::string_view role);

// Throws unless `other` has the same kind, type and shape.
void require_alike(const exact_state& sum, const exact_state& other, std::string_view role);

// `words` are those of one cell, in the CPU's memory.
inline void require_sound(const std::int64_t* words, std::string_view role = accumulator_role) {
  if (exact::is_sound(words)) return;
  fail(status::invalid_argument, role, " is past the headroom of ", exact::headroom,
       " merged states and 2^63 values, or was never zeroed; reset it, and normalise between merges by "
       "adding an array, even an empty one");
}

// Adds `words` to a single accumulator on the CPU. Past the headroom it throws, and changes nothing.
void add_within_headroom(const exact_state& sum, exact_words words);

// These two go to the accumulator's back end. The output has one element for each cell.
void reset_state(const exact_state& sum);
void round_state(const exact_state& sum, reduction op, const output_view& output, double correction);

}  // namespace warpfold::detail
