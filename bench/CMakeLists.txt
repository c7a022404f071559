set(WARPFOLD_CCCL_INCLUDE "" CACHE PATH "A newer CUB than the toolkit's, for the benchmark to compare with")
find_package(CLI11 REQUIRED)
include(fmt)
find_package(Threads REQUIRED)

file(GLOB cpu_suites CONFIGURE_DEPENDS cpu/*.cpp)
add_executable(warpfold_bench main.cpp report.cpp ${cpu_suites})
target_include_directories(warpfold_bench PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfold_bench PRIVATE warpfold::warpfold warpfold_flags CLI11::CLI11 warpfold_fmt Threads::Threads)
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(WARPFOLD_HAS_CUDA)
  file(GLOB gpu_suites CONFIGURE_DEPENDS gpu/*.cpp gpu/*.cu)
  target_sources(warpfold_bench PRIVATE ${gpu_suites})
  target_link_libraries(warpfold_bench PRIVATE CUDA::cudart_static)

  # It passes its own tuning tables to the CUDA back end, which the library does not export.
  add_executable(warpfold_tuning tuning/main.cpp gpu/kernels.cu gpu/shapes.cpp)
  target_include_directories(warpfold_tuning PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(warpfold_tuning PRIVATE warpfold_cuda warpfold_plan warpfold_flags warpfold_fmt)
  set_source_files_properties(tuning/main.cpp PROPERTIES COMPILE_OPTIONS -O1)

  if(WARPFOLD_CCCL_INCLUDE)
    set_source_files_properties(gpu/cub.cu gpu/cub_histograms.cu gpu/cub_scans.cu PROPERTIES
      INCLUDE_DIRECTORIES "${WARPFOLD_CCCL_INCLUDE}")
  endif()
endif()
