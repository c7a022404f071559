# The rungs, and all that `warpfold ladder` and `warpfold accuracy` need to measure them and report.
include(fmt)
find_package(Threads REQUIRED)

file(GLOB cpu_rungs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS cpu/[0-9]*.cpp)
file(GLOB gpu_rungs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  sum/[0-9]*.cu sum/[0-9]*.cpp scan/[0-9]*.cu scan/[0-9]*.cpp)
file(GLOB python_rungs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS python/[0-9]*.py scan/[0-9]*.py)
if(WARPFOLD_HAS_CUDA)
  include(rust/compile.cmake)
endif()

set(embedded ${cpu_rungs} ${gpu_rungs} ${python_rungs} rust/1_atomic.rs ${rust_ptx}
  harness/serve_rung.py kernel/call_library.py kernel/starter.cu report/page.html)
set(sources "${CMAKE_CURRENT_BINARY_DIR}/sources.cpp")
add_custom_command(OUTPUT "${sources}" DEPENDS embed.cmake ${embedded} VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${sources}" "-DFILES=${embedded}" -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake")

# `--kernel` looks for the headers beside the command's folder.
if(NOT EXISTS "${PROJECT_BINARY_DIR}/include")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
endif()

add_library(warpfold_ladder STATIC ${cpu_rungs} "${sources}"
  harness/accuracy.cpp harness/catalogue.cpp harness/check.cpp harness/cpu.cpp harness/inputs.cpp
  harness/machine.cpp harness/measure.cpp harness/process.cpp harness/profile.cpp harness/python.cpp
  harness/task.cpp kernel/compile.cpp kernel/diagnose.cpp
  report/charts.cpp report/page.cpp report/summary.cpp report/table.cpp)
target_include_directories(warpfold_ladder PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(warpfold_ladder
  PRIVATE warpfold::warpfold warpfold_flags warpfold_fmt Threads::Threads)

if(WARPFOLD_HAS_CUDA)
  target_sources(warpfold_ladder PRIVATE ${gpu_rungs} harness/gpu.cpp harness/registers.cpp harness/saxpy.cu)
  target_link_libraries(warpfold_ladder PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  set_source_files_properties(harness/catalogue.cpp PROPERTIES COMPILE_DEFINITIONS WARPFOLD_LADDER_CUDA)
  if(rust_ptx)
    target_sources(warpfold_ladder PRIVATE harness/rust.cpp)
    set_property(SOURCE harness/catalogue.cpp APPEND PROPERTY COMPILE_DEFINITIONS WARPFOLD_LADDER_RUST)
  endif()
  if(WARPFOLD_CCCL_INCLUDE)
    set_source_files_properties(sum/12_cub.cu sum/13_thrust.cu scan/3_cub.cu
      PROPERTIES INCLUDE_DIRECTORIES "${WARPFOLD_CCCL_INCLUDE}")
  endif()
else()
  target_sources(warpfold_ladder PRIVATE harness/gpu_absent.cpp)
endif()
