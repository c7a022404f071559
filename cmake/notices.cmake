# Gathers the licence notices of the code that a wheel bundles, from wherever that code was installed.
option(WARPFOLD_REQUIRE_NOTICES "Fail if the notice of something in the wheel cannot be found" OFF)

function(warpfold_missing_notice name places)
  if(WARPFOLD_REQUIRE_NOTICES)
    message(FATAL_ERROR "warpfold: found no licence notice for ${name}; looked in ${places}")
  endif()
  message(WARNING "warpfold: found no licence notice for ${name}; do not pass this wheel on without one")
endfunction()

# Installs the first file that matches one of the further arguments, which are glob patterns.
function(warpfold_notice name)
  file(GLOB found LIST_DIRECTORIES OFF ${ARGN})
  if(found)
    list(GET found 0 file)
    file(REAL_PATH "${file}" file)
    install(FILES "${file}" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/bundled" RENAME "${name}.txt")
  else()
    warpfold_missing_notice(${name} "${ARGN}")
  endif()
endfunction()

# For a library that find_package found. `package` is its name in Debian, and further arguments are other places.
function(warpfold_package_notice name package)
  string(REGEX REPLACE "/(lib|lib64|share)/.*" "" prefix "${${name}_DIR}")
  warpfold_notice(${package} "${prefix}/share/doc/${package}/copyright" ${ARGN})
endfunction()

# For a library whose notice is only the first comment of each header.
function(warpfold_header_notice name header)
  file(READ "${header}" text)
  string(REGEX MATCH "^(/\\*([^*]|\\*+[^*/])*\\*+/|(//[^\n]*\n)+)" notice "${text}")
  if(NOT notice MATCHES "Copyright")
    warpfold_missing_notice(${name} "the first comment of ${header}")
    return()
  endif()
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt" "${notice}\n")
  warpfold_notice(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt")
endfunction()

warpfold_notice(nanobind "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
# nanobind includes this library.
warpfold_header_notice(robin_map "${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h")

if(NOT WARPFOLD_PORTABLE)
  warpfold_package_notice(hwy libhwy-dev "${PROJECT_BINARY_DIR}/highway/source/LICENSE")
endif()
if(WARPFOLD_CLI)
  warpfold_package_notice(CLI11 libcli11-dev)
  warpfold_package_notice(FastFloat libfast-float-dev)
  warpfold_package_notice(fmt libfmt-dev)
  warpfold_package_notice(nlohmann_json nlohmann-json3-dev)
endif()
# Debian's notices refer to this file for the text of that licence.
warpfold_notice(Apache-2.0 /usr/share/common-licenses/Apache-2.0)

# NVIDIA's installer leaves one agreement for the whole toolkit, and its Python packages leave one each.
if(WARPFOLD_HAS_CUDA)
  set(toolkit "${CUDAToolkit_BIN_DIR}/..")
  foreach(part runtime cccl)
    warpfold_notice(cuda_${part} "${toolkit}/EULA.txt" "${toolkit}/*/nvidia_cuda_${part}-*/licenses/License.txt")
  endforeach()
  # The agreements leave out these two.
  find_path(WARPFOLD_TOOLKIT_CCCL cub/cub.cuh HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)
  warpfold_header_notice(cub "${WARPFOLD_TOOLKIT_CCCL}/cub/device/device_radix_sort.cuh")
  warpfold_header_notice(libcudacxx "${WARPFOLD_TOOLKIT_CCCL}/cuda/std/version")
endif()
