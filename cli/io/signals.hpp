#pragma once

namespace warpfold::cli {

// Makes a closed pipe and a file size limit into errors from `write`, and a mapped file that shrinks into a
// message. Call it once, at the start.
void handle_signals();

// Names the one file to remove if a signal ends the process, or none with null. The text is borrowed.
void remove_on_signal(const char* path);

}  // namespace warpfold::cli
