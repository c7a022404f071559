if(NOT WARPFOLD_HAS_CUDA)
  warpfold_part(warpfold_cuda absent.cpp)
  return()
endif()

# Each file costs seconds for its headers alone, so the families are grouped into a few. The slowest come first.
set(kernels reduce_var exact_reduce rows_backward rows_forward reduce_others reduce_extremes reduce_sums reduce_dots
  scan_others sort_labels scan_sums complex reduce_weighted recurrence matmul count_labels select exact_state elementwise
  packed_extremes offsets)
list(TRANSFORM kernels REPLACE ".+" "kernels/\\0.cu")
warpfold_part(warpfold_cuda ${kernels} calls.cpp devices.cpp exact.cpp groups.cpp reduction.cpp streams.cpp)
# The host code in those files only copies a plan into kernel arguments.
target_compile_options(warpfold_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O1>")
target_link_libraries(warpfold_cuda PUBLIC CUDA::cudart_static)
