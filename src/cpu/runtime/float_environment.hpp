#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace warpfold::detail::cpu {

// While it lives, the thread rounds to nearest, keeps subnormals and traps nothing. Afterwards the thread has
// its own modes and exception flags again.
class default_float_environment {
 public:
  default_float_environment(const default_float_environment&) = delete;
  default_float_environment& operator=(const default_float_environment&) = delete;

#ifdef __x86_64__
  // Writing the register stalls the pipeline, and most callers need no write.
  default_float_environment() : saved_(_mm_getcsr()) {
    if ((saved_ & ~exception_flags) != default_modes) _mm_setcsr(default_modes);
  }
  ~default_float_environment() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  static constexpr unsigned exception_flags = 0x3f;
  static constexpr unsigned default_modes = 0x1f80;
  unsigned saved_;
#else
  default_float_environment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~default_float_environment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace warpfold::detail::cpu
