// `warpfold ladder --kernel`: each mistake must get the message that explains it.
#include "ladder/harness/inputs.hpp"
#include "ladder/harness/measure.hpp"
#include "ladder/kernel/compile.hpp"
#include "ladder/report/page.hpp"
#include "ladder/report/summary.hpp"
#include "stand_ins.hpp"

namespace ladder {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// One compilation serves every mistake, since the variable FLAW chooses among them at run time.
constexpr std::string_view flaw_reader = R"(
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
bool has(const char* flaw) { return strcmp(getenv("FLAW"), flaw) == 0; }
)";

class your_kernel : public stand_ins {
 protected:
  void compile(std::string_view source) {
    write("mine.cu", std::string(flaw_reader).append(source));
    kernel_.emplace(path("mine.cu"), host_, 30);
  }

  findings run_with(const std::string& flaw) {
    set_variable("FLAW", flaw);
    rung step = own_rung();
    step.kernel = &*kernel_;
    return {"", 5000, host_, {bench(host_, uniform_values(5000, 1), 1).measure(step)}};
  }

  void expect_fault(const std::string& flaw, const std::string& symptom, const std::string& advice) {
    const findings found = run_with(flaw);
    EXPECT_THAT(to_text(found), AllOf(ContainsRegex("\nyours +FAILED: " + symptom), HasSubstr(advice)))
        << flaw;
    EXPECT_THROW(found.require_right(), std::runtime_error) << flaw;
  }

  machine host_{{}};
  std::optional<own_kernel> kernel_;
};

TEST_F(your_kernel, bad_options_are_refused) {
  expect_error("warpfold ladder --size 9 --kernel none.cu", "cannot open none.cu");
  expect_error("warpfold ladder --size 9 --kernel .", "is not a file");
  expect_error("warpfold ladder --time-limit 3", "--kernel", 2);
  for (const std::string limit : {"0", "1.5", "86401"})
    expect_error("warpfold ladder --kernel a.cu --time-limit " + limit, "is not a time limit", 2);
  expect_error("warpfold ladder --starter --kernel a.cu", "takes no other option", 2);
  expect_error("touch a.cu; w=$(command -v warpfold); PATH=$PWD $w ladder --size 9 --kernel a.cu",
               "needs the CUDA toolkit");
}

TEST_F(your_kernel, the_starter_compiles_and_an_error_gives_its_line_and_the_contract) {
  if (run("command -v nvcc").status != 0) GTEST_SKIP() << "there is no nvcc";
  const std::string ladder = "TMPDIR=$PWD CUDA_VISIBLE_DEVICES= warpfold ladder --size 9 --kernel ";
  const auto starter = run("warpfold ladder --starter >'a, b.cu' && " + ladder + "'a, b.cu'");
  EXPECT_EQ(starter.status, 1);
  EXPECT_THAT(starter.out,
              AllOf(ContainsRegex("\nyours +not run: there is no GPU\nplain-add "), Not(HasSubstr("numba"))));
  EXPECT_EQ(starter.err, "warpfold: a, b.cu compiled, but was not run: there is no GPU\n");

  write("bad.cu",
        "#include <warpfold/warp/reduce.cuh>\n__global__ void sum(float* total) {\n  *total = missing;\n}\n");
  const auto bad = run(ladder + "bad.cu");
  EXPECT_EQ(bad.status, 1);
  EXPECT_EQ(bad.out, "");
  EXPECT_THAT(bad.err, AllOf(HasSubstr("bad.cu(3): error"), HasSubstr("bad.cu did not compile"),
                             HasSubstr("void launch(const float* values")));
  EXPECT_THAT(files(), testing::UnorderedElementsAre("a.npy", "a, b.cu", "bad.cu"));
}

// The CPU plays the GPU here, so that the child process and the diagnosis are tested on any machine.
TEST_F(your_kernel, mistakes_are_explained_with_stand_ins_for_nvcc_and_the_driver) {
  if (run("command -v c++ && command -v ${WARPFOLD_PYTHON:-python3}").status != 0)
    GTEST_SKIP() << "there is no c++ or no Python";
  write("runtime.h", R"(
    #include <stdlib.h>
    #include <string.h>
    enum cudaError_t { cudaSuccess };
    int last_error = 0;
    int cudaGetLastError() { return last_error; }
    cudaError_t cudaMalloc(float** memory, size_t bytes) { *memory = (float*)malloc(bytes); return cudaSuccess; }
    #define cudaFree free
    #define cudaMemset memset
    #define cudaMemsetAsync memset
  )");
  write("driver.cpp", R"(
    #include <stdlib.h>
    #include <string.h>
    #define CU(name, parameters, work) extern "C" int cu##name parameters { work; return 0; }
    #define COPY(name) CU(name, (void* to, void* from, size_t bytes), memcpy(to, from, bytes))
    CU(Init, (), ) CU(DevicePrimaryCtxRetain, (), ) CU(CtxSetCurrent, (), ) CU(LaunchHostFunc, (), )
    CU(EventCreate, (), ) CU(EventRecord, (), ) CU(EventSynchronize, (), )
    CU(EventElapsedTime, (float* milliseconds), *milliseconds = 2)
    CU(MemAlloc_v2, (void** memory, size_t bytes), *memory = calloc(bytes, 1))
    CU(MemFree_v2, (void* memory), free(memory))
    CU(MemsetD8_v2, (void* to, int byte, size_t bytes), memset(to, byte, bytes))
    COPY(MemcpyHtoD_v2) COPY(MemcpyDtoD_v2) COPY(MemcpyDtoH_v2)
  )");
  ASSERT_EQ(output("c++ -shared -fPIC driver.cpp -o libcuda.so.1"), "");
  install("nvcc", "cd '" + folder_ + R"('; while [ "$2" != -o ]; do shift; done
    exec c++ -shared -fPIC -include runtime.h -x c++ "$1" -o "$3")");
  set_variable("LD_LIBRARY_PATH", folder_);
  host_.gpu = gpu_facts{
      .multiprocessors = 1, .l2_bytes = 1 << 14, .free_bytes = 0, .cub_version = 0, .architecture = 90};
  compile(R"(
    void launch(float* values, int count, float* total, float* scratch) {
      if (has("slow")) sleep(20);
      if (has("crash")) *(volatile float*)8 = 0;
      if (has("exit")) exit(0);
      if (has("fault") && count > 256) last_error = 700;
      if (has("empty")) return;
      const int end = has("overrun") ? count + 1 : has("one block") && count > 256 ? 256 : count;
      for (int i = 0; i < end; ++i) *total += has("integers") ? (int)values[i] : values[has("index") ? 0 : i];
      if (has("twice")) *total *= 2;
      if (has("scratch")) *total += scratch[count + 65535];
      if (has("in place")) values[0] = *total;
    })");

  const findings right = run_with("none");
  EXPECT_THAT(to_text(right), ContainsRegex("\nyours +2000 .* yes +ok\n"));
  EXPECT_THAT(to_html(right), AllOf(HasSubstr("mine.cu</summary>"), HasSubstr("if (has(&quot;slow&quot;))")));
  EXPECT_NO_THROW(right.require_right());
  expect_fault("crash", "a crash on the CPU", "point into the GPU's memory");
  expect_fault("exit", "its process ended", "must return");
  expect_fault("fault", "CUDA error 700 on 257 values",
               "memcheck --target-processes all warpfold ladder --once --size 257");
  expect_fault("empty", "a wrong sum of 1 value\n", "Nothing reached");
  expect_fault("overrun", "a wrong sum of 1 value\n", "read past the end");
  expect_fault("scratch", "a wrong sum of 1 value\n", "nothing had written");
  expect_fault("one block", "a wrong sum of 257 values",
               "the sum is 257, but the kernel gave 256. It was right at each smaller size that was tried, "
               "up to 256.\nValues were lost");
  expect_fault("integers", "a wrong sum of 1 value\n", "held in an integer");
  expect_fault("index", "a wrong sum of 2 values", "the index of each load");
  expect_fault("twice", "a wrong sum of 1 value\n", "counted twice");
  expect_fault("in place", "a wrong sum of 2 values", "a call changes `values`");
  kernel_->time_limit = 1;
  expect_fault("slow", "no answer in 1 s on 1 value\n", "--time-limit");
}

class gpu_your_kernel : public your_kernel {
  void SetUp() override {
    host_ = machine(all_rungs());
    if (!host_.gpu) GTEST_SKIP() << "there is no GPU";
    if (run("command -v nvcc && command -v ${WARPFOLD_PYTHON:-python3}").status != 0)
      GTEST_SKIP() << "there is no nvcc or no Python";
  }
};

TEST_F(gpu_your_kernel, the_starter_is_right_and_joins_the_table) {
  EXPECT_THAT(
      output(
          "warpfold ladder --starter >mine.cu && warpfold ladder --kernel mine.cu --size 100003 --rungs cub"),
      ContainsRegex("\nyours .* ok\ncub .* ok\n"));
}

TEST_F(gpu_your_kernel, mistakes_are_explained_and_leave_the_gpu_usable) {
  compile(R"(
    __global__ void sum(const float* values, long long count, float* total, bool races) {
      const long long i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= count) return;
      if (races) *total += values[i]; else atomicAdd(total, values[i]);
    }
    __global__ void take_five_seconds() {
      for (int i = 0; i < 5000; ++i) {
        for (const long long start = clock64(); clock64() - start < 2'000'000;) {}
      }
    }
    void launch(const float* values, long long count, float* total, float*) {
      if (has("slow")) take_five_seconds<<<1, 1>>>();
      sum<<<(count + 255) / 256, has("block") ? 2048 : 256>>>(
          has("address") ? nullptr : values, count + has("overrun"), total, has("race"));
    })");
  expect_fault("race", "a wrong sum of 2 values", "atomicAdd");
  expect_fault("overrun", "a wrong sum of 1 value\n", "read past the end");
  expect_fault("block", "CUDA error [19] on 1 value\n", "at most 1024 threads");
  expect_fault("address", "CUDA error 700 on 1 value\n", "Check each index");
  kernel_->time_limit = 2;
  expect_fault("slow", "no answer in 2 s", "--time-limit");
  kernel_->time_limit = 30;
  EXPECT_THAT(to_text(run_with("none")), ContainsRegex("\nyours .* ok\n"));
}

}  // namespace
}  // namespace ladder
