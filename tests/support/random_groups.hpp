// Reductions with groups, windows, weights or `empty`, and `group` itself, drawn at random.
#pragma once

#include "support/group_call.hpp"
#include "support/random_call.hpp"
#include "support/random_labels.hpp"

namespace warpfold::test {

// What divides the reduced axes.
enum class part_kind : std::uint8_t { none, segments, windows, labels, groups };

// These labels, over dense rows of shape `features`.
geometry labelled(const labelling& by, const extents& features = {});

// The same call with the result of `group` in place of its labels.
geometry with_prepared_groups(geometry shape, random_source& random);

// Half of the draws are `none`, and the other kinds are equally likely.
part_kind random_part_kind(random_source& random);

// Any axes, strides and mask, over at most about `most` values.
geometry random_divided_geometry(part_kind parts, int64_t most, random_source& random);

// `dot`, or `sum` or `mean` with weights.
struct pair_signature {
  reduction op;
  dtype input;
  dtype partner;
  dtype result;
};

// Every one that the contract allows.
std::vector<pair_signature> pair_signatures(bool exact);

// The partner lies as the geometry says, which may be a shape that broadcasts.
call random_pair_call(pair_signature types, const geometry& shape, random_source& random);

// Calls in which all else is drawn from the seed, over at most about `most` values. A reduction with no parts
// has weights, a partner or `empty`.
call arbitrary_call_over(part_kind parts, bool exact, uint64_t seed, int64_t most);
group_call arbitrary_group(uint64_t seed, int64_t most);

// Mostly one long axis, as the labels of `group` and the input of `bincount` and `histogram` have.
extents random_label_shape(int64_t most, random_source& random);

}  // namespace warpfold::test
