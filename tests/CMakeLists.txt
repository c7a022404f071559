find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
# Static where possible, so that the tests can be carried to a GPU machine that lacks them.
find_library(WARPFOLD_MPFR NAMES libmpfr.a mpfr REQUIRED)
find_library(WARPFOLD_GMP NAMES libgmp.a gmp REQUIRED)

# Random calls, the reference and the comparison. The tests spend their time here.
add_library(warpfold_test_support STATIC
  support/array.cpp support/bounds.cpp support/call.cpp support/compare.cpp support/exact_calls.cpp
  support/exact_reference.cpp support/fixture.cpp support/group_call.cpp support/group_reference.cpp
  support/layout.cpp support/main.cpp support/matmul_call.cpp support/number.cpp support/random_bins.cpp support/random_call.cpp
  support/random_groups.cpp support/random_labels.cpp support/random_rows.cpp
  support/random_scan.cpp support/random_values.cpp support/recurrence_call.cpp support/reference.cpp
  support/row_call.cpp support/row_reference.cpp support/scan_call.cpp
  support/scan_reference.cpp support/stage.cpp support/true_value.cpp)
target_include_directories(warpfold_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfold_test_support
  PUBLIC warpfold::warpfold warpfold_flags GTest::gtest Threads::Threads
  PRIVATE "${WARPFOLD_MPFR}" "${WARPFOLD_GMP}")
target_compile_options(warpfold_test_support PRIVATE -O2)
# Compiled several files at a time, since their headers are most of the cost.
set_target_properties(warpfold_test_support PROPERTIES WARPFOLD_UNSANITIZED ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
# It stays an object of its own, so that a program can bring another main.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Test bodies only describe calls, so optimising or sanitizing them would cost more time than it saves. TSan alone
# must see them, for their threads.
function(warpfold_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE warpfold_test_support)
  target_compile_options(${name} PRIVATE -O0)
  if(NOT WARPFOLD_SANITIZE MATCHES thread)
    set_target_properties(${name} PROPERTIES WARPFOLD_UNSANITIZED ON)
  endif()
endfunction()

# One process runs all the tests that match a filter. Further arguments are properties of the test.
function(warpfold_test_run name program filter)
  add_test(NAME ${name} COMMAND ${program} "--gtest_filter=${filter}" --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ${ARGN})
endfunction()

# The front doors, on each device.
warpfold_test_program(warpfold_tests
  api/bad_arguments_test.cpp api/bad_offsets_test.cpp api/bad_scan_arguments_test.cpp api/c_caller.c
  api/c_interface_test.cpp api/cpp_interface_test.cpp api/dry_run_test.cpp api/streams_test.cpp
  reduce/accuracy_test.cpp reduce/axes_test.cpp reduce/conversions_test.cpp reduce/edge_rules_test.cpp
  reduce/flat_test.cpp reduce/heavy_test.cpp reduce/known_traps_test.cpp reduce/outside_data_test.cpp
  reduce/property_test.cpp reduce/segments_test.cpp reduce/threads_test.cpp reduce/tour_test.cpp
  scan/recurrence_test.cpp scan/rules_test.cpp scan/segments_test.cpp scan/select_test.cpp scan/shapes_test.cpp)
target_link_libraries(warpfold_tests PRIVATE nlohmann_json::nlohmann_json)
foreach(device cpu cuda)
  warpfold_test_run(${device}.flat warpfold_tests "Flat.*/${device}")
  warpfold_test_run(${device}.shapes warpfold_tests "Axes.*/${device}:Segments.*/${device}")
  warpfold_test_run(${device}.data warpfold_tests "OutsideData.*/${device}")
  warpfold_test_run(${device}.heavy warpfold_tests "Heavy*/${device}")
  warpfold_test_run(${device}.scans warpfold_tests "Scan*/${device}:Select*/${device}")
  warpfold_test_run(${device}.rest warpfold_tests
    "*/${device}-Flat.*:Axes.*:Segments.*:OutsideData.*:Heavy*:Scan*:Select*")
endforeach()

# The tests' arrays are mostly small. These runs give them the kernels of larger calls.
foreach(size medium large)
  warpfold_test_run(cuda.${size}_plans warpfold_tests "Axes.*/cuda:ScanAxes.*/cuda:Tour.*/cuda:EdgeRules.*/cuda"
    ENVIRONMENT WARPFOLD_TEST_PLANS=${size})
endforeach()

# Parts that the library does not export, and the support code itself.
warpfold_test_program(warpfold_unit_tests
  unit/float16_test.cpp unit/gpu_plan_test.cpp unit/matmul_plan_test.cpp unit/quotient_test.cpp
  unit/row_plan_test.cpp unit/staged_scan_plan_test.cpp
  unit/staging_plan_test.cpp unit/overlap_test.cpp unit/plan_test.cpp unit/support_test.cpp unit/view_test.cpp)
target_link_libraries(warpfold_unit_tests PRIVATE warpfold_api warpfold_plan warpfold_cpu warpfold_cuda)
# These plan thousands of calls.
set_source_files_properties(unit/gpu_plan_test.cpp unit/staged_scan_plan_test.cpp unit/staging_plan_test.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
warpfold_test_run(unit warpfold_unit_tests "*")

# Streams, graphs and memory, for which a test needs a CUDA runtime of its own.
if(WARPFOLD_HAS_CUDA)
  warpfold_test_program(warpfold_cuda_tests
    cuda/exact_test.cpp cuda/graphs_test.cpp cuda/memory_test.cpp cuda/scans_test.cpp cuda/streams_test.cpp
    cuda/recurrence_test.cpp cuda/workspace_test.cpp)
  target_link_libraries(warpfold_cuda_tests PRIVATE CUDA::cudart_static)
  warpfold_test_run(cuda.runtime warpfold_cuda_tests "-Heavy.*")
  warpfold_test_run(cuda.memory warpfold_cuda_tests "Heavy.*" RUN_SERIAL ON)
endif()

foreach(part cpu exact groups rows matmul cli ladder compatibility distributed package kernels hardening fuzz)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
