// The caller's own operator on the host, by the same tree as on the device, as a reference for a kernel. It
// runs on one thread, and needs neither nvcc nor the library.
#pragma once

#include <cstdint>
#include <cstdio>
#include <iterator>

#include "warpfold/core/error.hpp"
#include "warpfold/core/scan_mode.hpp"
#include "warpfold/ops/checks.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

// nvcc lets a template call a __device__ function from the host, and the program then exits there without a
// word. No trait can foresee that. So an exit during the life of this object gets a message.
class explained_exit {
 public:
  explained_exit() { ++calls().running; }
  explained_exit(const explained_exit&) = delete;
  explained_exit& operator=(const explained_exit&) = delete;
  ~explained_exit() { --calls().running; }

 private:
  struct thread_calls {
    int running = 0;

    ~thread_calls() {
      if (running == 0) return;
      std::fputs(
          "warpfold: the host called a __device__ function; declare the operator's functions and the "
          "transform __host__ __device__\n",
          stderr);
    }
  };

  static thread_calls& calls() {
    thread_local thread_calls own;
    return own;
  }
};

// The values so far, of which each new one gets the next index.
template <class Op, class Transform>
class host_tree {
  static_assert(!is_device_lambda<Transform> && !is_device_lambda<function_of<Op>>,
                "a `[] __device__` lambda cannot run on the host; write `[] __host__ __device__`");

 public:
  host_tree(const Op& op, const Transform& transform) : op_(op), transform_(transform) {}

  template <class T>
  void push(const T& element) {
    stack_.push(op_, lift(op_, transform_(element), count_++));
  }

  [[nodiscard]] auto result() const { return finish(op_, stack_.total(op_), count_); }

 private:
  explained_exit guard_;
  const Op& op_;
  const Transform& transform_;
  tree_stack<Op> stack_;
  std::int64_t count_ = 0;
};

template <class Array>
void check_host_array(const Array& array, std::int64_t count, const char* role) {
  if (count < 0) fail(status::invalid_argument, "count is ", count, "; use 0 or more");
  if constexpr (std::is_pointer_v<Array>) {
    if (count > 0 && array == nullptr)
      fail(status::invalid_argument, role, " is a null pointer but is not empty; point it at host memory");
  }
}

}  // namespace warpfold::detail

namespace warpfold::host {

// What device::reduce gives for the same values, before it converts that to the output's type. `input` is a
// pointer to host memory or a random-access iterator.
template <class Input, detail::checked_operator Op, class Transform = detail::unchanged>
[[nodiscard]] auto reduce(Input input, std::int64_t count, const Op& op, const Transform& transform = {}) {
  detail::check_host_array(input, count, "input");
  detail::host_tree<Op, Transform> tree(op, transform);
  for (std::int64_t i = 0; i < count; ++i) tree.template push<std::iter_value_t<Input>>(input[i]);
  return tree.result();
}

// What device::scan writes. `output` may be `input` itself.
template <class Input, class Out, detail::checked_operator Op, class Transform = detail::unchanged>
void scan(Input input, std::int64_t count, Out* output, const Op& op, scan_mode mode = {},
          const Transform& transform = {}) {
  detail::check_host_array(input, count, "input");
  detail::check_host_array(output, count, "output");
  detail::host_tree<Op, Transform> tree(op, transform);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t at = mode.reverse ? count - 1 - i : i;
    const std::iter_value_t<Input> element = input[at];
    if (!mode.exclusive) tree.push(element);
    output[at] = detail::convert<Out>(tree.result());
    if (mode.exclusive) tree.push(element);
  }
}

}  // namespace warpfold::host
