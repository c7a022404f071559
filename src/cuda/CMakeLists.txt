if(NOT WARPFOLD_HAS_CUDA)
  warpfold_part(warpfold_cuda absent.cpp)
  return()
endif()

# One source is compiled once for each family of src/builtin/families.hpp, so that they build in parallel.
set(kernels)
foreach(family var sum arg dot squares minmax prod logsumexp norm count)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/reduce_${family}.cu")
  file(CONFIGURE OUTPUT "${file}" CONTENT "#define WARPFOLD_FAMILY ${family}_family\n#include \"cuda/reduce_family.cu\"\n")
  list(APPEND kernels "${file}")
endforeach()

warpfold_part(warpfold_cuda ${kernels} backend.cpp check_offsets.cu)
target_link_libraries(warpfold_cuda PUBLIC CUDA::cudart_static)
