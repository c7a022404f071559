# Programs of the release, against today's headers and library. README.md describes the record.
set(record "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0")
set(released "${CMAKE_CURRENT_BINARY_DIR}/0.1.0")
file(ARCHIVE_EXTRACT INPUT "${record}/sources.tar.gz" DESTINATION "${released}")

function(warpfold_released_program name source)
  add_executable(released_${name} "${source}")
  target_link_libraries(released_${name} PRIVATE warpfold_flags ${ARGN})
  target_compile_options(released_${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-O1>)
endfunction()

function(warpfold_released_test source)
  get_filename_component(name "${source}" NAME_WE)
  warpfold_released_program(${name} "${source}" ${ARGN})
  add_test(NAME released.${name} COMMAND released_${name})
  set_tests_properties(released.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# A C program that compiles and links only if each header path, constant and prototype is as it was.
file(READ "${released}/include/warpfold/warpfold.h" header)
file(STRINGS "${record}/headers.txt" paths)
string(REGEX MATCHALL "WF_[A-Z0-9_]+ = [0-9 <]+" constants "${header}")
string(REGEX MATCHALL "\nWF_API [^;]+" prototypes "${header}")
list(TRANSFORM paths REPLACE ".+" "#if !__has_include(<\\0>)\n#error \"\\0 has gone\"\n#endif\n")
list(TRANSFORM constants REPLACE "(.+) = (.+)" "_Static_assert(\\1 == (\\2), \"\\1 has changed\")")
list(TRANSFORM prototypes REPLACE "^[^(]+(wf_[a-z_]+)\\(.+" "\\0;\nvoid (*linked_\\1)(void) = (void (*)(void))\\1")
string(JOIN "" paths ${paths})
file(CONFIGURE OUTPUT interface.c @ONLY CONTENT
  "${paths}#include <warpfold/warpfold.h>\n${constants};${prototypes};\nint main(void) { return 0; }\n")
warpfold_released_test("${CMAKE_CURRENT_BINARY_DIR}/interface.c" warpfold::warpfold)

# As a binary that was built before, this one sees only the release's header.
warpfold_released_test(structs.c warpfold::warpfold)
target_include_directories(released_structs BEFORE PRIVATE "${released}/include")

foreach(source basics.cpp basics_in_c.c demo.cpp exact_sums.cpp)
  warpfold_released_test("${released}/examples/${source}" warpfold::warpfold)
endforeach()

# tests/distributed runs these.
include(mpi)
if(MPI_FOUND)
  foreach(name conjugate_gradient ranks)
    warpfold_released_program(${name} "${released}/examples/${name}.cpp" warpfold::warpfold MPI::MPI_CXX)
  endforeach()
endif()

# Whether examples/ still has this file as it was released.
function(warpfold_is_unchanged name result)
  set(today "${PROJECT_SOURCE_DIR}/examples/${name}")
  set(${result} OFF PARENT_SCOPE)
  if(TARGET warpfold_demo AND EXISTS "${today}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${today}")
    file(SHA256 "${today}" now)
    file(SHA256 "${released}/examples/${name}" then)
    string(COMPARE EQUAL ${now} ${then} same)
    set(${result} ${same} PARENT_SCOPE)
  endif()
endfunction()

# nvcc is slow, so an example that examples/ builds and runs already is not built again.
if(WARPFOLD_HAS_CUDA)
  warpfold_is_unchanged(support.cuh same_support)
  file(GLOB sources RELATIVE "${released}/examples" "${released}/examples/*.cu")
  foreach(source IN LISTS sources)
    warpfold_is_unchanged(${source} same_source)
    if(NOT (same_support AND same_source))
      warpfold_released_test("${released}/examples/${source}" warpfold::headers)
    endif()
  endforeach()
  # It passes ops::sum_of_squares to block::reduce, which now warns.
  target_compile_options(released_rms_norm PRIVATE -Wno-deprecated-declarations)
endif()
