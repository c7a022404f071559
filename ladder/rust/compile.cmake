# Sets rust_ptx to the PTX that the build makes of the rung in Rust, or leaves it unset if no rustc here can.
# scripts/setup.sh installs rustc-nvptx where rustc itself lacks the GPU's target.
find_program(rustc NAMES rustc-nvptx rustc NO_CACHE)
set(rust_source "${CMAKE_CURRENT_LIST_DIR}/1_atomic.rs")
# Kernels are an unstable feature, which this variable allows in a stable compiler.
set(compile_rust "${CMAKE_COMMAND}" -E env RUSTC_BOOTSTRAP=1 "${rustc}" "${rust_source}" --crate-name rust_atomic
  --crate-type rlib --edition 2024 --target nvptx64-nvidia-cuda -C target-cpu=sm_75 -O --emit asm -o)

execute_process(COMMAND ${compile_rust} "${CMAKE_CURRENT_BINARY_DIR}/trial.ptx"
  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
if(NOT status EQUAL 0)
  message(STATUS "warpfold: building the ladder without its rung in Rust, since no rustc here compiles it for a GPU")
  return()
endif()

set(rust_ptx "${CMAKE_CURRENT_BINARY_DIR}/rust_atomic.ptx")
add_custom_command(OUTPUT "${rust_ptx}" DEPENDS "${rust_source}" COMMAND ${compile_rust} "${rust_ptx}" VERBATIM)
