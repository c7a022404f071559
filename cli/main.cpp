#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>

#include "io/signals.hpp"
#include "options/command_line.hpp"

namespace {

// If a standard stream is closed, the next file opened would get its descriptor and receive its text. So each
// closed one is opened read-only on /dev/null, where writes still fail.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace warpfold::cli;
  constexpr int exit_usage = 2;
  occupy_closed_streams();
  handle_signals();
  try {
    const command run = parse_command_line(argc, argv);
    run();
    return EXIT_SUCCESS;
  } catch (const usage_error& fault) {
    std::cerr << "warpfold: " << fault.what() << '\n';
    return exit_usage;
  } catch (const std::bad_alloc&) {
    std::cerr << "warpfold: out of memory\n";
    return EXIT_FAILURE;
  } catch (const std::exception& fault) {
    std::cerr << "warpfold: " << fault.what() << '\n';
    return EXIT_FAILURE;
  }
}
