// Calls with `exact`, on data that an ordinary sum gets wrong.
#pragma once

#include <array>
#include <vector>

#include "support/random_call.hpp"

namespace warpfold::test {

inline constexpr std::array exact_reductions = {reduction::sum, reduction::mean, reduction::sum_of_squares,
                                                reduction::dot, reduction::norm, reduction::var,
                                                reduction::std};
inline constexpr std::array exact_kinds = {exact_kind::sums, exact_kind::products, exact_kind::moments};

// Every operation that has an exact form, with each input type and each of its float results.
std::vector<signature> exact_signatures();

// Finite floats of either sign whose exponent fields are drawn from `least` to `most`, and whose fractions
// have only their top `bits` bits random.
array random_floats(dtype type, const layout& where, int least, int most, random_source& random,
                    int bits = 64);

// Of a range of exponents that is drawn too: narrow or wide, and anywhere from the subnormals to the top.
// Integers have random bits.
array hard_values(dtype type, const layout& where, random_source& random);

// Gives the call hard_values in place of its own.
void harden(call& work, random_source& random);

void shuffle(std::vector<uint64_t>& values, random_source& random);

// `dot` takes the input twice.
call exact_call(reduction op, const array& input, double correction = 0);

// As random_call, and with `hard` on hard_values.
call random_exact_call(signature types, const geometry& shape, bool hard, random_source& random);

// As arbitrary_call.
call arbitrary_exact_call(uint64_t seed, int64_t most);

}  // namespace warpfold::test
