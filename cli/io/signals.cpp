#include "io/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace warpfold::cli {
namespace {

std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file() {
  if (const char* path = unfinished_file.load()) unlink(path);
}

void on_interrupt(int number) {
  remove_unfinished_file();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// Several threads may fault at once. The first prints the message and ends the process while the others wait.
void on_bus_error(int /*number*/) {
  static constinit std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();
  remove_unfinished_file();
  constexpr std::string_view message = "warpfold: an input file shrank, or its disk failed, as it was read\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void handle_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, on_bus_error);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    // One that was ignored, as under nohup, stays so.
    if (std::signal(number, on_interrupt) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void remove_on_signal(const char* path) { unfinished_file = path; }

}  // namespace warpfold::cli
