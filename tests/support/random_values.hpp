// Data on which a wrong order, a wrong index or a lost value changes the result.
#pragma once

#include "support/call.hpp"
#include "support/random.hpp"

namespace warpfold::test {

// Fills the gaps of the layout too. `length` is about how many values make one output: the data is scaled so
// that a result over that many neither saturates nor becomes a foregone conclusion.
array random_values(signature types, const layout& where, int64_t length, random_source& random);

// Every pattern of bits is as likely as any other.
array random_bits(dtype type, const layout& where, random_source& random);

// Bools, whose true bytes take every value but 0.
array random_mask(const layout& where, double density, random_source& random);

// Each replaces a share of a float array's values: by NaNs of any sign and payload, or by those, infinities
// and zeros of either sign.
void sprinkle_nans(array& values, double share, random_source& random);
void sprinkle_special_values(array& values, double share, random_source& random);

}  // namespace warpfold::test
