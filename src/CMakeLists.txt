# warpfold::headers is all that warpfold.cuh needs; warpfold::warpfold adds the library behind the other doors.
add_library(warpfold_headers INTERFACE)
add_library(warpfold::headers ALIAS warpfold_headers)
target_include_directories(warpfold_headers INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
# CMake 3.25 knows no C++20 for nvcc, so the standard is a flag there.
target_compile_features(warpfold_headers INTERFACE cxx_std_20)
target_compile_options(warpfold_headers INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")

# One part of the library. Tests of a part link its objects, since the library exports only the C interface.
function(warpfold_part name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${name} PUBLIC warpfold_headers PRIVATE warpfold_flags)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

warpfold_part(warpfold_plan plan/elementwise_plan.cpp plan/group_plan.cpp plan/matmul_plan.cpp
  plan/recurrence_plan.cpp plan/reduction_plan.cpp plan/row_plan.cpp plan/scan_plan.cpp)
warpfold_part(warpfold_api
  api/complex.cpp api/devices.cpp api/elementwise.cpp api/groups.cpp api/guard.cpp api/matmul.cpp api/recurrence.cpp
  api/reduce.cpp api/rows.cpp api/scan.cpp api/select.cpp api/streams.cpp api/workspace.cpp
  api/checks/argument_names.cpp api/checks/arguments.cpp api/checks/numbers.cpp api/checks/offsets.cpp
  api/checks/overlap.cpp api/checks/reduce_arguments.cpp
  api/exact/accumulators.cpp api/exact/state.cpp api/exact/stored_form.cpp api/exact/storing.cpp api/exact/total_norm.cpp)
set_target_properties(warpfold_api PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(warpfold_api PRIVATE WARPFOLD_VERSION="${PROJECT_VERSION}")
add_subdirectory(cpu)
add_subdirectory(cuda)

add_library(warpfold SHARED)
add_library(warpfold::warpfold ALIAS warpfold)
target_link_libraries(warpfold PUBLIC warpfold_headers)
foreach(part api plan cpu cuda)
  target_link_libraries(warpfold PRIVATE warpfold_${part})
endforeach()
target_link_options(warpfold PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")
set_target_properties(warpfold PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION 0)
