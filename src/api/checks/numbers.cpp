#include "api/checks/numbers.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "api/checks/arguments.hpp"
#include "builtin/table.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cuda/backend.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {

static_assert(std::numeric_limits<number>::digits >= 64);

number number_at(const input_view& array, std::int64_t index) {
  return number_at_offset(array, array.rank() == 0 ? 0 : index * array.strides()[0]);
}

number number_at_offset(const input_view& array, std::int64_t offset) {
  const void* const element = start_of(&array, offset);
  return visit_stored(array.dtype(), [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(static_cast<void*>(&value), element, sizeof(T));
    return static_cast<number>(convert<std::conditional_t<std::is_class_v<T>, double, T>>(value));
  });
}

element_bits checked_empty(const wf_array& empty, dtype result) {
  const input_view array = checked_array(empty, "empty", nullptr);
  if (array.size() != 1 || array.device().kind != device_kind::cpu)
    fail(status::invalid_argument, "empty must be one element in the CPU's memory");
  const cpu::default_float_environment environment;
  const number value = number_at(array, 0);
  return visit_dtype(result, [&]<class T>(std::type_identity<T>) -> element_bits {
    if constexpr (std::is_integral_v<T>) {
      using limits = std::numeric_limits<T>;
      if (value < limits::min() || value > limits::max() || value != std::trunc(value)) {
        fail(status::invalid_argument, "empty is ", std::to_string(value), ", which a result of ",
             name(result), " cannot hold; give a whole number in its range");
      }
      return {static_cast<std::uint64_t>(static_cast<T>(value))};
    } else {
      return {bit_cast<bits_of<T>>(to_element<T>(static_cast<double>(value)))};
    }
  });
}

on_host::on_host(const input_view& array, void* stream) : array_(array) {
  if (array.device().kind == device_kind::cpu || array.size() == 0) return;
  const std::int64_t reach = (array.size() - 1) * array.strides()[0];
  const std::int64_t lowest_offset = lesser<std::int64_t>(reach, 0);
  const int element_bytes = size_of(array.dtype());
  copy_.resize((std::abs(reach) + 1) * element_bytes);
  gpu::copy(array.device().index, copy_.data(), start_of(&array, lowest_offset), copy_.size(), stream);
  gpu::synchronize(array.device().index, stream);
  array_ = {copy_.data() - lowest_offset * element_bytes, array.dtype(), array.shape(), array.strides()};
}

}  // namespace warpfold::detail
