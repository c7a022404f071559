# Enables CUDA if it is wanted and nvcc works, and says which in WARPFOLD_HAS_CUDA.
include(CheckLanguage)

# The architectures of this machine's GPUs. CMake's own `native` fails without a GPU, and on one that is
# newer than nvcc.
function(warpfold_default_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE present ERROR_QUIET)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" present "${present}")
  list(TRANSFORM present REPLACE "[.\n]" "")
  set(architectures "")
  foreach(gpu IN LISTS present)
    if(gpu LESS 75)
      message(WARNING "warpfold: a GPU here is sm_${gpu}; the kernels need sm_75 or newer")
    elseif(known MATCHES "sm_${gpu}\n")
      list(APPEND architectures ${gpu}-real)
    else()
      list(APPEND architectures 75-virtual)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  if(NOT architectures)
    message(STATUS "warpfold: found no GPU to build for; set CMAKE_CUDA_ARCHITECTURES for one before sm_90")
    set(architectures 90)
  endif()
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()

set(WARPFOLD_HAS_CUDA OFF)
if(NOT WARPFOLD_CUDA)
  message(STATUS "warpfold: building without CUDA, since WARPFOLD_CUDA is off")
  return()
endif()

check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "warpfold: building without CUDA, since no working nvcc is on PATH")
  unset(CMAKE_CUDA_COMPILER CACHE)  # Look again next time: the toolkit may have been installed by then.
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  warpfold_default_architectures(architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures to compile for")
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "nvcc is ${CMAKE_CUDA_COMPILER_VERSION}, and C++20 needs 12 or newer; "
    "install a newer CUDA toolkit, or configure with -DWARPFOLD_CUDA=OFF")
endif()
find_package(CUDAToolkit REQUIRED)
message(STATUS "warpfold: building for the GPU architectures ${CMAKE_CUDA_ARCHITECTURES}")
set(WARPFOLD_HAS_CUDA ON)
