// The greatest error that a sweep has met, in units of the last place.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <iostream>

namespace warpfold::test {

class worst_error {
 public:
  void add(double error, double argument) {
    if (error <= ulps_ || std::isnan(ulps_)) return;
    ulps_ = error;
    argument_ = argument;
  }

  void expect_below(double limit, const char* subject) const {
    std::cout << subject << ": " << ulps_ << " ulp, at " << std::hexfloat << argument_ << std::defaultfloat
              << '\n';
    EXPECT_LT(ulps_, limit) << subject;
  }

 private:
  double ulps_ = 0;
  double argument_ = 0;
};

}  // namespace warpfold::test
