// The command's side of the conversation with serve_rung.py.
#include <sys/wait.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <warpfold/warpfold.hpp>

#include "ladder/harness/process.hpp"
#include "ladder/harness/runner.hpp"
#include "ladder/harness/sources.hpp"
#include "ladder/kernel/compile.hpp"

namespace ladder {
namespace {

std::string interpreter() {
  const char* const chosen = std::getenv("WARPFOLD_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

std::vector<std::string> command_for(const rung& step) {
  std::vector<std::string> words = {interpreter(), "-W", "ignore", "-c"};
  words.emplace_back(source_of("harness/serve_rung.py"));
  words.emplace_back(source_of(step.file));
  if (step.kernel != nullptr)
    words.insert(words.end(), {step.kernel->folder().string(), std::to_string(step.kernel->time_limit)});
  return words;
}

class in_python final : public runner {
 public:
  explicit in_python(const rung& step) : reads_float16_(step.reads_float16), python_(command_for(step)) {
    reply();
  }

  void load(std::span<const float> values, std::size_t rotation_bytes) override {
    if (reads_float16_) {
      send<warpfold::float16>(std::vector<warpfold::float16>(values.begin(), values.end()), rotation_bytes);
    } else {
      send(values, rotation_bytes);
    }
  }

  std::vector<float> run() override {
    request("run");
    const std::string bytes = reply();
    std::vector<float> results(bytes.size() / sizeof(float));
    std::memcpy(results.data(), bytes.data(), results.size() * sizeof(float));
    return results;
  }

  duration time(int calls, double head_start) override {
    request("time", calls, static_cast<std::int64_t>(head_start * 1e6));
    duration taken{};
    std::istringstream(reply()) >> taken.device_seconds >> taken.host_seconds;
    return taken;
  }

  std::optional<int> registers() override {
    request("registers");
    const std::string count = reply();
    return count.empty() ? std::nullopt : std::optional(std::stoi(count));
  }

 private:
  template <class T>
  void send(std::span<const T> values, std::size_t rotation_bytes) {
    const rotation copies(values.size_bytes(), rotation_bytes);
    request("load", values.size(), sizeof(T), copies.stride, copies.copies);
    python_.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    reply();
  }

  void request(std::string_view verb, auto... numbers) const {
    std::string line(verb);
    (line.append(" ").append(std::to_string(numbers)), ...);
    python_.write(line.append("\n"));
  }

  std::string reply() {
    if (const std::optional line = python_.read_line()) {
      if (!line->starts_with("ok ")) throw unavailable(*line);
      std::string bytes(std::stoull(line->substr(3)), '\0');
      if (python_.read(bytes)) return bytes;
    }
    const int status = python_.wait();
    throw process_ended(interpreter() + " ended without an answer",
                        WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  }

  bool reads_float16_;
  process python_;
};

}  // namespace

std::unique_ptr<runner> python_runner(const rung& step) { return std::make_unique<in_python>(step); }

}  // namespace ladder
