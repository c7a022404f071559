#include "support/stage.hpp"

#include <algorithm>
#include <stdexcept>

namespace warpfold::test {
namespace {

constexpr int64_t guard_elements = 64;

// Indices into a stage's memory.
enum operand : std::uint8_t { output, second_output, input, partner, mask, offsets, operand_count };

array guarded_output(dtype type, const layout& where) {
  array result(type, where.shifted(guard_elements), poison);
  result.bytes().resize(result.bytes().size() + guard_elements * size_of(type), poison);
  return result;
}

}  // namespace

void copy_bytes(device_id to, void* destination, device_id from, const void* source, std::size_t bytes,
                void* stream) {
  detail::check(wf_copy(detail::to_c(to), destination, detail::to_c(from), source, bytes, stream));
}

output_view device_array::upload(const array& from) {
  // The first size is exact, so that a sanitizer sees a read past the end.
  const std::size_t bytes = from.bytes().size();
  if (!memory_ || memory_->size_bytes() < bytes)
    memory_.emplace(device_, memory_ ? 2 * bytes : bytes, stream_);
  copy_bytes(device_, memory_->data(), device_id::cpu(), from.bytes().data(), bytes, stream_);
  return from.view_at(memory_->data(), device_);
}

void device_array::download(array& to) const {
  if (!memory_) throw std::logic_error("nothing was uploaded");
  copy_bytes(device_id::cpu(), to.bytes().data(), device_, memory_->data(), to.bytes().size(), stream_);
}

stage::stage(device_id device, void* stream) : device_(device), stream_(stream) {
  for (int i = 0; i < operand_count; ++i) memory_.emplace_back(device, stream);
}

void stage::load(const call& work) {
  op_ = work.op;
  inputs_ = {memory_[input].upload(work.input)};
  if (work.partner) inputs_.emplace_back(memory_[partner].upload(*work.partner));
  options_ = {.axes = work.axes, .skip_nan = work.skip_nan, .correction = work.correction};
  if (work.where) options_.where = memory_[mask].upload(*work.where);
  if (work.offsets) options_.offsets = memory_[offsets].upload(*work.offsets);

  const layout where = work.output_layout();
  poisoned_ = {guarded_output(work.result_type(), where)};
  if (work.op == reduction::minmax) {
    // Where the test chose the strides, the two outputs differ in them.
    poisoned_.push_back(guarded_output(work.result_type(), work.output ? dense(where.shape) : where));
  }
  outputs_.clear();
  for (std::size_t i = 0; i < poisoned_.size(); ++i)
    outputs_.push_back(memory_[output + i].upload(poisoned_[i]));
}

void stage::launch(void* stream) const {
  reduce_options options = options_;
  options.stream = stream;
  reduce(op_, inputs_, outputs_, options);
}

std::vector<std::vector<uint64_t>> stage::collect() const {
  std::vector<std::vector<uint64_t>> results;
  for (std::size_t i = 0; i < poisoned_.size(); ++i) {
    array written = poisoned_[i];
    memory_[output + i].download(written);
    results.push_back(written.elements());
    for (const int64_t place : written.where().places()) written.set(place, poisoned_[i].get(place));
    if (written.bytes() != poisoned_[i].bytes()) {
      const auto byte =
          std::ranges::mismatch(written.bytes(), poisoned_[i].bytes()).in1 - written.bytes().begin();
      const int64_t place = byte / size_of(written.type()) - written.where().origin();
      throw std::runtime_error("a stray write at " + std::to_string(place) +
                               " elements from the output's first");
    }
  }
  return results;
}

std::vector<std::vector<uint64_t>> stage::run(const call& work) {
  load(work);
  launch(stream_);
  return collect();
}

}  // namespace warpfold::test
