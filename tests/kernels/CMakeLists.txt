if(NOT WARPFOLD_HAS_CUDA)
  return()
endif()

add_library(warpfold_kernel_test_main OBJECT main.cpp)
target_link_libraries(warpfold_kernel_test_main PUBLIC warpfold::headers warpfold_flags GTest::gtest)
target_include_directories(warpfold_kernel_test_main PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(warpfold_kernel_test_main PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O1>")

# warpfold.cuh, with nothing but its headers.
add_executable(warpfold_kernel_tests accumulator_test.cu collective_test.cu device_reduce_test.cu garbage_test.cu
  group_test.cu host_reference_test.cu input_test.cu launch_options_test.cu per_thread_stream.cu scan_test.cu)
target_link_libraries(warpfold_kernel_tests PRIVATE warpfold_kernel_test_main)
set_source_files_properties(input_test.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
set_source_files_properties(per_thread_stream.cu PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)

# A program of its own, since it must not share kernels with code built otherwise. As PTX for the oldest GPU, it also
# runs the paths that newer ones have instructions for.
add_executable(warpfold_fast_math_tests fast_math_test.cu)
target_link_libraries(warpfold_fast_math_tests PRIVATE warpfold::warpfold warpfold_kernel_test_main)
target_compile_options(warpfold_fast_math_tests PRIVATE --use_fast_math)
set_target_properties(warpfold_fast_math_tests PROPERTIES CUDA_ARCHITECTURES 75-virtual)

add_test(NAME kernels COMMAND warpfold_kernel_tests)
add_test(NAME kernels.fast_math COMMAND warpfold_fast_math_tests)
set_tests_properties(kernels kernels.fast_math PROPERTIES SKIP_RETURN_CODE 77)

foreach(name mistakes device_mistakes)
  add_test(NAME kernels.${name} COMMAND "${CMAKE_COMMAND}" "-DNVCC=${CMAKE_CUDA_COMPILER}"
    "-DINCLUDE=${PROJECT_SOURCE_DIR}/include" "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu"
    "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/${name}.o" -P "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cmake")
endforeach()
