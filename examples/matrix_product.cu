// A continued fraction as a product of 2x2 matrices: an operator that does not commute, and an input
// transform. The product of [[a, 1], [1, 0]] over the terms a has the fraction's numerator and denominator in
// its first column.
#include <warpfold/warpfold.cuh>

#include "support.cuh"

// Entries wrap modulo 2^64, so the product is exact and can be compared with a plain loop's.
struct matrix {
  std::uint64_t a, b, c, d;
  bool operator==(const matrix&) const = default;
};

struct multiply {
  __host__ __device__ matrix identity() const { return {1, 0, 0, 1}; }
  __host__ __device__ matrix combine(matrix l, matrix r) const {
    return {l.a * r.a + l.b * r.c, l.a * r.b + l.b * r.d, l.c * r.a + l.d * r.c, l.c * r.b + l.d * r.d};
  }
};

struct term_to_matrix {
  __host__ __device__ matrix operator()(std::uint32_t term) const { return {term, 1, 1, 0}; }
};

int main() {
  return example::run([] {
    // e = [2; 1, 2, 1, 1, 4, 1, 1, 6, ...]
    std::vector<std::uint32_t> terms(100'000, 1);
    terms[0] = 2;
    for (std::uint32_t i = 2; i < terms.size(); i += 3) terms[i] = 2 * (i + 1) / 3;
    const example::device_array<std::uint32_t> input(terms);
    const example::device_array<matrix> products(2);

    warpfold::device::reduce(input.data(), 20, products.data(), multiply{}, nullptr, term_to_matrix{});
    warpfold::device::reduce(input.data(), std::ssize(terms), products.data() + 1, multiply{}, nullptr,
                             term_to_matrix{});

    const std::vector<matrix> results = products.to_host();
    std::printf("e is about %.14f\n", static_cast<double>(results[0].a) / static_cast<double>(results[0].c));
    matrix expected = multiply{}.identity();
    for (const std::uint32_t term : terms) expected = multiply{}.combine(expected, term_to_matrix{}(term));
    return results[0].a == 28'245'729 && results[0].c == 10'391'023 && results[1] == expected;
  });
}
