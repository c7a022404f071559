// The scan kernels of the family WARPFOLD_FAMILY, and the choice among them.
#include "builtin/scans.hpp"
#include "cuda/any_elements.cuh"
#include "cuda/scan.hpp"
#include "warpfold/device/scan_boxes.cuh"
#include "warpfold/device/scan_rows.cuh"
#include "warpfold/device/scan_segments.cuh"

#ifndef WARPFOLD_FAMILY
#define WARPFOLD_FAMILY sum_family
#endif

namespace warpfold::detail::gpu {
namespace {

// Results of a run-time type. The type is asked once a tile.
template <class State>
struct any_sink {
  void* output;
  dtype type;

  [[nodiscard]] int element_bytes() const { return size_of(type); }

  template <class Use>
  WARPFOLD_DEVICE void with_type(const Use& use) const {
    const auto as = [&]<class Out>(Out* typed) {
      use(reinterpret_cast<unsigned char*>(typed), [](unsigned char* address, State result, bool wanted) {
        Out converted = convert<Out>(result);
        // Or the compiler moves the rounding under the condition, which then needs a branch.
        if constexpr (std::is_class_v<Out>) converted.bits = ptx::keep(converted.bits);
        if (wanted) *reinterpret_cast<Out*>(address) = converted;
      });
    };
    if constexpr (std::same_as<State, double>) {
      as(static_cast<double*>(output));
    } else if constexpr (std::same_as<State, float>) {
      if (type == dtype::float32) return as(static_cast<float*>(output));
      type == dtype::bfloat16 ? as(static_cast<bfloat16*>(output)) : as(static_cast<float16*>(output));
    } else {
      if (type == dtype::int64 || type == dtype::uint64) return as(static_cast<std::uint64_t*>(output));
      if (type == dtype::int32 || type == dtype::uint32) return as(static_cast<std::uint32_t*>(output));
      type == dtype::int16 || type == dtype::uint16 ? as(static_cast<std::uint16_t*>(output))
                                                    : as(static_cast<std::uint8_t*>(output));
    }
  }
};

template <class In, class Out, class Op>
bool try_rows(const scan_plan& plan, const Op& op) {
  return size_of(plan.results.type) == sizeof(Out) &&
         try_scan_rows(static_cast<const In*>(plan.input), static_cast<Out*>(plan.results.output), op,
                       unchanged{}, given_state{initial_state(op, plan.results)}, plan.shape, plan.exclusive,
                       static_cast<cudaStream_t>(plan.launch.stream));
}

// Long rows get a kernel of their own for the common pairs of types: floats, 32 and 64-bit integers into
// their own type, and the sum of 32-bit integers or bools into 64 bits.
template <class T, template <class> class Op, class A>
bool try_typed_rows(const scan_plan& plan, const Op<A>& op) {
  constexpr bool wraps = std::same_as<A, std::uint64_t> && one_of<Op<A>, ops::sum<A>, ops::prod<A>>;
  if constexpr (!stored_integer<T>) {
    if constexpr (std::same_as<A, narrow_accumulator<T>>) return try_rows<T, T>(plan, op);
  } else if constexpr (std::integral<A>) {
    if constexpr (sizeof(T) >= 4) {
      using same = std::conditional_t<wraps, wrapping<T>, T>;
      if (try_rows<same, same>(plan, Op<same>{})) return true;
    }
    if constexpr (std::same_as<Op<A>, ops::sum<A>> && (sizeof(T) == 4 || std::same_as<T, stored_bool>))
      return try_rows<T, A>(plan, op);
  }
  return false;
}

}  // namespace

template <class Family>
void scan_family(const scan_plan& plan) {
  visit_operator<Family>(
      plan.results, plan.input_type, 0, [&]<class Op, class T>(const Op& op, std::type_identity<T>) {
        const bool is_ragged = plan.segments || plan.keys.exists();
        if (!is_ragged && try_typed_rows<T>(plan, op)) return;
        const source<any_elements<Family, Op>> from{
            {describe_operand(plan.input, sizeof(T), operand::input, plan.shape)},
            any_elements<Family, Op>(plan.input_type)};
        const any_sink<state_of<Op>> sink{plan.results.output, plan.results.type};
        const given_state initial{initial_state(op, plan.results)};
        auto* const stream = static_cast<cudaStream_t>(plan.launch.stream);
        is_ragged ? scan_segments(from, op, sink, initial, plan.shape, plan.segments, plan.keys,
                                  plan.exclusive, stream)
                  : scan_boxes(from, op, sink, initial, plan.shape, plan.exclusive, stream);
      });
}

template void scan_family<WARPFOLD_FAMILY>(const scan_plan& plan);

}  // namespace warpfold::detail::gpu
