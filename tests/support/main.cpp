#include <gtest/gtest.h>
#include <malloc.h>

#include <climits>

int main(int argc, char** argv) {
  // Keep freed memory: faulting in each call's arrays anew would take longer than checking them.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);

  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;

  // A run in which every test was skipped, as without a GPU, must not be reported as a pass.
  constexpr int skipped = 77;
  const testing::UnitTest& run = *testing::UnitTest::GetInstance();
  return run.skipped_test_count() > 0 && run.successful_test_count() == 0 ? skipped : 0;
}
