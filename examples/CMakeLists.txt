add_executable(warpfold_demo demo.cpp)
target_link_libraries(warpfold_demo PRIVATE warpfold::warpfold warpfold_flags)

# Each example checks its own answer, and so is a test too. Without a GPU a CUDA one exits with 77.
function(warpfold_example source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE warpfold_flags ${ARGN})
  if(WARPFOLD_TESTS)
    add_test(NAME example.${name} COMMAND example_${name})
    set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

foreach(source basics.cpp basics_in_c.c exact_sums.cpp groups.cpp)
  warpfold_example(${source} warpfold::warpfold)
endforeach()

# tests/distributed runs these, on several counts of ranks.
include(mpi)
if(MPI_FOUND)
  foreach(name conjugate_gradient ranks)
    add_executable(example_${name} ${name}.cpp)
    target_link_libraries(example_${name} PRIVATE warpfold::warpfold warpfold_flags MPI::MPI_CXX)
  endforeach()
endif()

if(WARPFOLD_HAS_CUDA)
  foreach(name first_reduction bounding_box matrix_product softmax rms_norm moving_average splat_sort exact_kernels)
    warpfold_example(${name}.cu warpfold::headers)
  endforeach()
  target_compile_options(example_first_reduction PRIVATE --extended-lambda)
endif()
