if(NOT WARPFOLD_HAS_CUDA)
  warpfold_part(warpfold_cuda absent.cpp)
  return()
endif()

# One source is compiled once for each family of src/builtin, so that they build in parallel.
set(kernels)
macro(warpfold_kernels verb)
  foreach(family ${ARGN})
    set(file "${CMAKE_CURRENT_BINARY_DIR}/${verb}_${family}.cu")
    file(CONFIGURE OUTPUT "${file}"
      CONTENT "#define WARPFOLD_FAMILY ${family}_family\n#include \"cuda/${verb}_family.cu\"\n")
    list(APPEND kernels "${file}")
  endforeach()
endmacro()
warpfold_kernels(reduce var sum arg dot squares minmax prod logsumexp norm count)
warpfold_kernels(scan sum prod min max)

warpfold_part(warpfold_cuda ${kernels} backend.cpp check_offsets.cu exact_reduce.cu exact_state.cu select.cu)
target_sources(warpfold_cuda PRIVATE streams.cpp)
target_link_libraries(warpfold_cuda PUBLIC CUDA::cudart_static)
