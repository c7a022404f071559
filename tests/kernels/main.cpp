#include <gtest/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;

  // A few of these tests need no GPU. If the others were skipped, no kernel ran, and that is not a pass.
  constexpr int skipped = 77;
  return testing::UnitTest::GetInstance()->skipped_test_count() > 0 ? skipped : 0;
}
