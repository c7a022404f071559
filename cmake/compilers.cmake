# The settings and flags that all of the project's own code is built with.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(cuda)

# The arithmetic flags are part of the contract: a fused or reordered operation changes bits.
add_library(warpfold_flags INTERFACE)
target_compile_options(warpfold_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-fno-fast-math;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
# CUDA 12.8 has the option too, but its programs must load on drivers that are too old to read the result.
if(WARPFOLD_HAS_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(warpfold_flags INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--compress-mode=size>")
endif()
if(WARPFOLD_WERROR)
  target_compile_options(warpfold_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

# Unoptimised, since compiling is most of a sanitized run. A target opts out with the property WARPFOLD_UNSANITIZED.
if(WARPFOLD_SANITIZE)
  set(sanitized "$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:WARPFOLD_UNSANITIZED>>>>")
  target_compile_options(warpfold_flags INTERFACE
    "$<${sanitized}:-fsanitize=${WARPFOLD_SANITIZE};-fno-sanitize-recover=all;-O0;-g1>")
  add_link_options("-fsanitize=${WARPFOLD_SANITIZE}")
endif()
