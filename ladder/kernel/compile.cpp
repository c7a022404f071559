#include "ladder/kernel/compile.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <system_error>
#include <utility>

#include "ladder/harness/process.hpp"
#include "ladder/harness/runner.hpp"

namespace ladder {
namespace {

namespace fs = std::filesystem;

// What call_library.py calls. It follows the user's file in one unit, so `launch` may take its count as any
// integer type. The total comes first in the memory, and the scratch is filled with NaN.
constexpr std::string_view entry_points = R"(
#line 1 "the ladder's call of your function"
static float* ladder_memory = nullptr;
static long long ladder_count = 0;

extern "C" int ladder_reserve(long long count, float** total) {
  if (count != ladder_count) {
    const size_t bytes = (64 + count + 65536) * sizeof(float);
    cudaFree(ladder_memory);
    if (const cudaError_t status = cudaMalloc(&ladder_memory, bytes)) return status;
    cudaMemset(ladder_memory, 0xff, bytes);
    ladder_count = count;
  }
  *total = ladder_memory;
  return cudaSuccess;
}

extern "C" int ladder_call(float* values, long long count) {
  float* total = ladder_memory;
  float* scratch = ladder_memory + 64;
  cudaMemsetAsync(total, 0, sizeof(float));
  launch(values, count, total, scratch);
  return cudaGetLastError();
}
)";

std::string read_source(const std::string& path) {
  std::ifstream text(path);
  if (!text) throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  if (!fs::is_regular_file(path)) throw std::runtime_error(path + " is not a file of CUDA source");
  return {std::istreambuf_iterator<char>(text), {}};
}

// Our headers lie beside the command's folder: in an installation, in the Python package and in a build
// folder.
fs::path header_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "include";
}

bool succeeds(const std::vector<std::string>& command) {
  try {
    process compiler(command);
    while (const std::optional line = compiler.read_line()) std::cerr << *line << '\n';
    return compiler.wait() == 0;
  } catch (const unavailable& reason) {
    throw std::runtime_error(
        fmt::format("{}; --kernel needs the CUDA toolkit, with its bin folder on PATH", reason.what()));
  }
}

}  // namespace

own_kernel::temporary_folder::temporary_folder() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "warpfold-kernel-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot create " + pattern);
  path = pattern;
}

own_kernel::temporary_folder::~temporary_folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

own_kernel::own_kernel(std::string path, const machine& host, int seconds_a_call)
    : file(std::move(path)), source(read_source(file)), time_limit(seconds_a_call) {
  const fs::path unit = folder() / "kernel.cu";
  if (!(std::ofstream(unit) << "#include \"" << fs::absolute(file).string() << '"' << entry_points
                            << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + unit.string());
  // With line information, the profiler and the sanitizer point into the source.
  std::vector<std::string> command = {"nvcc", "-std=c++20", "-O3", "-lineinfo", "--extended-lambda"};
  command.push_back("-I" + header_folder().string());
  command.insert(command.end(), {"-shared", "-Xcompiler=-fPIC", "-Xlinker=--no-undefined"});
  command.insert(command.end(), {unit, "-o", folder() / "kernel.so"});
  if (host.gpu) command.push_back(fmt::format("-arch=sm_{}", host.gpu->architecture));
  if (succeeds(command)) return;
  throw std::runtime_error(fmt::format(
      "{} did not compile. Mend nvcc's first error above, since the later ones often follow from it.\n"
      "Besides its kernels, the file must define this ordinary host function, which launches them:\n"
      "  void launch(const float* values, long long count, float* total, float* scratch)\n"
      "For a file that works, run: warpfold ladder --starter",
      file));
}

}  // namespace ladder
