add_test(NAME package.exports COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_exports.sh"
  $<TARGET_FILE:warpfold> "${PROJECT_SOURCE_DIR}/include/warpfold/warpfold.h"
  "${PROJECT_SOURCE_DIR}/include/warpfold/host/elementwise.hpp")

# Installs this build into a scratch prefix, then builds and runs an outside project against that alone.
if(NOT WARPFOLD_INSTALL)
  return()
endif()

set(scratch "${CMAKE_CURRENT_BINARY_DIR}/scratch")
set(options "-DCMAKE_PREFIX_PATH=${scratch}/prefix"
  "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
if(WARPFOLD_HAS_CUDA)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
  list(APPEND options "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}" "-DCMAKE_CUDA_ARCHITECTURES=${architecture}")
endif()

add_test(NAME package.clean COMMAND "${CMAKE_COMMAND}" -E rm -rf "${scratch}")
add_test(NAME package.install
  COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${scratch}/prefix")
set_tests_properties(package.clean package.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(package.install PROPERTIES DEPENDS package.clean)

add_test(NAME package.consumer COMMAND "${CMAKE_CTEST_COMMAND}"
  --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/consumer" "${scratch}/consumer"
  --build-generator "${CMAKE_GENERATOR}" --build-options ${options}
  --test-command "${CMAKE_CTEST_COMMAND}" --output-on-failure --no-tests=error)
set_tests_properties(package.consumer PROPERTIES FIXTURES_REQUIRED installed)

if(TARGET warpfold_cli)
  include(GNUInstallDirs)
  add_test(NAME package.command COMMAND "${scratch}/prefix/${CMAKE_INSTALL_BINDIR}/warpfold" info)
  set_tests_properties(package.command PROPERTIES FIXTURES_REQUIRED installed)
endif()
