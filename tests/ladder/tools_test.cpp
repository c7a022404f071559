// What becomes of a rung or a profile when the outside program is missing or fails.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "ladder/harness/profile.hpp"
#include "stand_ins.hpp"

namespace ladder {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class tools : public stand_ins {
 protected:
  tools() { set_variable("WARPFOLD_PYTHON", ""); }
};

void start_numba() { python_runner(choose_rungs("numba-atomic")[0]); }
counters profile_anything() { return profile({"true"}, "report"); }

TEST_F(tools, a_missing_package_is_named) {
  if (run("command -v python3").status != 0) GTEST_SKIP() << "there is no python3";
  install("bare-python", R"(exec python3 -I -S "$@")");
  set_variable("WARPFOLD_PYTHON", "bare-python");
  EXPECT_THAT(start_numba, ThrowsMessage<unavailable>(HasSubstr("numba is not installed")));
}

TEST_F(tools, a_missing_or_dying_python_is_named) {
  install("python3", "exit 3");
  EXPECT_THAT(start_numba, ThrowsMessage<unavailable>(HasSubstr("python3 ended without an answer")));
  set_variable("WARPFOLD_PYTHON", "no-such-python");
  EXPECT_THAT(start_numba, ThrowsMessage<unavailable>(HasSubstr("cannot start no-such-python")));
}

TEST_F(tools, a_missing_profiler_is_named) {
  set_variable("PATH", folder_);
  EXPECT_THAT(profile_anything, ThrowsMessage<no_profiler>(HasSubstr("install Nsight Compute")));
}

TEST_F(tools, a_profiler_that_fails_gives_its_reason) {
  install("ncu", "echo '==ERROR== ERR_NVGPUCTRPERM - The user does not have permission'; exit 1");
  EXPECT_THAT(profile_anything, ThrowsMessage<no_profiler>(HasSubstr("may not read the GPU's counters")));
  install("ncu", "echo '==ERROR== LaunchFailed'; exit 1");
  EXPECT_THAT(profile_anything, ThrowsMessage<unavailable>(HasSubstr("ncu: LaunchFailed")));
  install("ncu", "echo '==WARNING== No kernels were profiled.'");
  EXPECT_THAT(profile_anything, ThrowsMessage<unavailable>(HasSubstr("no kernel")));
}

TEST_F(tools, counters_are_those_of_the_longest_kernel) {
  install("ncu", R"script(cat <<'END'
==PROF== Connected to process 7
"Kernel Name","gpu__time_duration.sum","launch__registers_per_thread","smsp__inst_executed.sum"
"","ns","register/thread","inst"
"clear(float *, long)","2,000","8","5"
"sum(float *, long)","31,008","16","1,234,567"
"sum(float *, long)","4,000","16","99"
END)script");
  const counters found = profile_anything();
  EXPECT_EQ(found.registers, 16);
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const std::string_view key = all_counters[i].key;
    const double expected = key == "warp_instructions" ? 1234567 : key == "kernel_nanoseconds" ? 31008 : NAN;
    EXPECT_THAT(found.values[i], testing::NanSensitiveDoubleEq(expected)) << key;
  }
}

TEST_F(tools, the_report_is_full_and_warp_efficiency_is_a_share_of_32_lanes) {
  install("ncu", R"script(case "$*" in *--set=full*--export=report*) cat <<'END'
"gpu__time_duration.sum","launch__registers_per_thread","smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"
"2,000","8","24.00"
END
esac)script");
  const counter* const wanted = std::ranges::find(all_counters, "warp_efficiency_percent", &counter::key);
  EXPECT_EQ(profile_anything().values.at(wanted - all_counters), 75);
}

}  // namespace
}  // namespace ladder
