#include "support/exact_calls.hpp"

#include <algorithm>

#include "support/random_values.hpp"

namespace warpfold::test {

void harden(call& work, random_source& random) {
  const auto replace = [&](array& values) {
    values = hard_values(values.type(), values.where(), random);
    if (work.skip_nan) sprinkle_nans(values, 0.2, random);
  };
  replace(work.input);
  if (work.partner) replace(*work.partner);
}

std::vector<signature> exact_signatures() {
  std::vector<signature> all = all_signatures();
  std::erase_if(all, [](signature each) {
    return std::ranges::count(exact_reductions, each.op) == 0 || !is_float(each.result);
  });
  return all;
}

array random_floats(dtype type, const layout& where, int least, int most, random_source& random, int bits) {
  const float_format format = format_of(type);
  const uint64_t fraction = format.least_normal() - (uint64_t{1} << std::max(format.fraction_bits - bits, 0));
  array values(type, where);
  for (int64_t place = 0; place < std::ssize(values.bytes()) / size_of(type); ++place) {
    const uint64_t exponent = least + random.below(most - least + 1);
    values.set(place, (random.bits() & (format.sign() | fraction)) | (exponent << format.fraction_bits));
  }
  return values;
}

array hard_values(dtype type, const layout& where, random_source& random) {
  if (!is_float(type)) return random_bits(type, where, random);
  const int top = 2 * format_of(type).bias();
  const int width = std::min(top, random.pick({0, 3, 25, 50, 100, 200, 260, 600, top, top}));
  const int least =
      random.pick({0, top - width, (top - width) / 2, (top - width) / 2, random.below(top - width + 1)});
  return random_floats(type, where, least, least + width, random, random.pick({0, 2, 64, 64, 64}));
}

void shuffle(std::vector<uint64_t>& values, random_source& random) {
  for (std::size_t i = 1; i < values.size(); ++i) std::swap(values[i], values[random.below(i + 1)]);
}

call exact_call(reduction op, const array& input, double correction) {
  return {.op = op,
          .input = input,
          .partner = op == reduction::dot ? std::optional(input) : std::nullopt,
          .correction = correction,
          .exact = true};
}

call random_exact_call(signature types, const geometry& shape, bool hard, random_source& random) {
  call work = random_call(types, shape, random);
  work.exact = true;
  if (hard) harden(work, random);
  return work;
}

call arbitrary_exact_call(uint64_t seed, int64_t most) {
  random_source random(seed);
  while (true) {
    call work = arbitrary_call(random.bits(), most);
    if (std::ranges::count(exact_reductions, work.op) == 0) continue;
    work.exact = true;
    if (random.chance(0.5)) harden(work, random);
    return work;
  }
}

}  // namespace warpfold::test
