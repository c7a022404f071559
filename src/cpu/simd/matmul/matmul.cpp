// The kernel of the matrix product. Each lane is the chain of one output, so the width of a vector changes no
// result.
#include <cstdint>
#include <utility>

#include "cpu/matmul/step.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

// The chains take three quarters of the registers, of which AVX-512 and NEON have 32, and AVX2 has 16.
constexpr int strip_vectors = WARPFOLD_HIGHWAY && vector_bytes != 32 ? 4 : 2;

template <class A>
WARPFOLD_INLINE vector<A> multiply_add_lanes(vector<A> a, vector<A> b, vector<A> c) {
#if WARPFOLD_HIGHWAY
  using wrapped = hn::Vec<hn::ScalableTag<A>>;
  using raw = decltype(wrapped::raw);
  const wrapped fused = hn::MulAdd(wrapped{reinterpret_cast<raw>(a)}, wrapped{reinterpret_cast<raw>(b)},
                                   wrapped{reinterpret_cast<raw>(c)});
  return reinterpret_cast<vector<A>>(fused.raw);
#else
  for (int lane = 0; lane < vector_bytes / int{sizeof(A)}; ++lane)
    c[lane] = multiply_add(a[lane], b[lane], c[lane]);
  return c;
#endif
}

template <class A, int Rows>
void run_matmul_step(const matmul_step& given) {
  constexpr int lanes = vector_bytes / sizeof(A);
  constexpr int count = Rows * strip_vectors;
  const matmul_step step = given;  // A copy, which the stores cannot alias.
  for (std::int64_t strip = 0; strip < step.strips; ++strip) {
    const std::int64_t column = strip * strip_vectors * lanes;
    const auto place = [&](int i) {
      return i / strip_vectors * step.pitch + column + i % strip_vectors * lanes;
    };

    vector<A> sums[count];
#pragma GCC unroll 24
    for (int i = 0; i < count; ++i)
      sums[i] = step.chains ? read_vector<A>(static_cast<const A*>(step.chains) + place(i)) : vector<A>{};

    const auto* const a = static_cast<const A*>(step.a);
    const A* b = static_cast<const A*>(step.b) + strip * step.strip_pitch;
#pragma GCC unroll 2
    for (std::int64_t k = 0; k < step.depth; ++k, b += step.b_pitch) {
#pragma GCC unroll 24
      for (int i = 0; i < count; ++i) {
        sums[i] = multiply_add_lanes<A>(repeat(a[i / strip_vectors * step.a_pitch + k]),
                                        read_vector<A>(b + i % strip_vectors * lanes), sums[i]);
      }
    }

    for (int level = 0; level < step.subtree_count; ++level) {
#pragma GCC unroll 24
      for (int i = 0; i < count; ++i)
        sums[i] += read_vector<A>(reinterpret_cast<const A*>(step.subtrees[level]) + place(i));
    }
#pragma GCC unroll 24
    for (int i = 0; i < count; ++i) {
      write_vector(static_cast<A*>(step.sums) + place(i),
                   step.is_last ? canonical_lanes<A>(sums[i] + vector<A>{}) : sums[i]);
    }
  }
}

template <class A, int... Index>
matmul_kernels matmul_kernels_for(std::integer_sequence<int, Index...> /*rows*/) {
  return {strip_vectors * vector_bytes / int{sizeof(A)}, {run_matmul_step<A, Index + 1>...}};
}

}  // namespace

matmul_kernels find_matmul_kernels(dtype real) {
  constexpr auto rows = std::make_integer_sequence<int, matmul_panel_rows>{};
  return real == dtype::float64 ? matmul_kernels_for<double>(rows) : matmul_kernels_for<float>(rows);
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
