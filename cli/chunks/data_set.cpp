#include "chunks/data_set.hpp"

#include <algorithm>

#include "arrays/copy.hpp"
#include "io/failure.hpp"
#include "io/npy.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

using description = source::description;

void require_type(const description& file, const description& first) {
  if (file.type == first.type) return;
  fail("{} holds {} but {} holds {}; give all files one type", file.name, name(file.type), first.name,
       name(first.type));
}

[[noreturn]] void refuse_shapes(const description& file, const description& first, std::string_view advice) {
  fail("{} has shape {} but {} has {}; {}", file.name, to_string(file.shape), first.name,
       to_string(first.shape), advice);
}

bool same_rows(const extents& a, const extents& b) {
  return !a.empty() && !b.empty() && std::equal(a.begin() + 1, a.end(), b.begin() + 1, b.end());
}

// The mask's values for a region of the array that it is broadcast to.
host_array read_mask(source& mask, const region& bounds, const axis_order& order) {
  const extents& shape = mask.info().shape;
  const int missing = bounds.shape.size() - shape.size();
  region own = whole(shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    own.begin[axis] = bounds.begin[axis + missing];
    own.shape[axis] = bounds.shape[axis + missing];
  }
  const host_array values = mask.read(own, storage_order(shape.size(), mask.info().column_major));
  return packed(values.values.broadcast_to(bounds.shape), values.owner, order);
}

}  // namespace

data_set::data_set(const reduce_request& request, std::vector<std::unique_ptr<source>> inputs)
    : shards_(inputs.size() / input_count(request.op)) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    shard& files = shards_[i % shards_.size()];
    const description& file = files.inputs.emplace_back(std::move(inputs[i]))->info();
    require_type(file, shards_[0].info());
    if (file.shape != files.info().shape) refuse_shapes(file, files.info(), "give each pair one shape");
  }
  join_shapes(request.options.axes.is_all() && !request.offsets && !request.where);
  if (!request.where) return;
  mask_ = open_npy(*request.where);
  const description& mask = mask_->info();
  if (mask.type != dtype::boolean) fail("the mask {} holds {}; use bool", mask.name, name(mask.type));
  static_cast<void>(input_view(nullptr, mask.type, mask.shape).broadcast_to(shape_, mask.name));
}

void data_set::join_shapes(bool may_flatten) {
  const description& first = shards_[0].info();
  shape_ = first.shape;
  if (shards_.size() == 1) return;
  for (const shard& files : shards_) {
    if (same_rows(files.info().shape, first.shape)) continue;
    if (!may_flatten) {
      refuse_shapes(files.info(), first,
                    "with --axis, --offsets or --where, files need an axis 0 and may differ in no other");
    }
    flattened_ = true;
    shape_ = {0};
  }
  shape_[0] = 0;
  for (const shard& files : shards_) {
    const extents& shape = files.info().shape;
    if (__builtin_add_overflow(shape_[0], flattened_ ? value_count(shape) : shape[0], &shape_[0]))
      fail("the joined length of the files overflows 64 bits");
  }
  packed_bytes(type(), shape_);  // Throws on overflow.
}

int data_set::bytes_per_value() const {
  return size_of(type()) * static_cast<int>(shards_[0].inputs.size()) + (mask_ ? 1 : 0);
}

void data_set::for_each_chunk(std::int64_t max_values, const std::function<void(const chunk&)>& visit) const {
  std::int64_t rows = 0;
  std::int64_t values = 0;
  for (const shard& files : shards_) {
    const extents& shape = files.info().shape;
    if (value_count(shape) == 0) continue;  // If the set has values, such a shard has no rows either.
    const axis_order order = storage_order(shape.size(), files.info().column_major);
    for_each_tile(shape, slab_shape(shape, order, max_values), order, [&](const region& bounds) {
      region in_set = bounds;
      if (rows > 0) in_set.begin[0] += rows;
      visit({files, bounds, in_set, values});
      values += value_count(bounds.shape);
    });
    if (!flattened_ && !shape.empty()) rows += shape[0];
  }
}

host_operands data_set::read(const chunk& current, const axis_order& order) const {
  host_operands values;
  for (const auto& input : current.from.inputs) values.inputs.push_back(input->read(current.in_shard, order));
  if (mask_) values.where = read_mask(*mask_, current.in_set, order);
  return values;
}

host_operands data_set::read_all() const {
  host_operands values;
  if (mask_) values.where = mask_->read_all();
  if (shards_.size() == 1) {
    for (const auto& input : shards_[0].inputs) values.inputs.push_back(input->read_all());
    return values;
  }
  progress_bar progress(static_cast<double>(value_count(shape_) * shards_[0].inputs.size()) *
                        size_of(type()));
  for (std::size_t operand = 0; operand < shards_[0].inputs.size(); ++operand) {
    const writable_array joined(type(), shape_);
    std::byte* end = joined.owner.get();
    for (const shard& files : shards_) {
      const extents& shape = files.info().shape;
      copy_values(files.inputs[operand]->read_all().values, {end, type(), shape});
      end += packed_bytes(type(), shape);
      progress.advance(static_cast<double>(packed_bytes(type(), shape)));
    }
    values.inputs.push_back(joined.finished());
  }
  return values;
}

}  // namespace warpfold::cli
