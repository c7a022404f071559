include(mpi)
if(NOT MPI_FOUND)
  return()
endif()

# All ranks are on this machine and talk over loopback, however few its cores and whoever the user.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
  NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0)
set(launch "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})

function(warpfold_ranks_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

warpfold_test_program(warpfold_mpi_tests main.cpp mpi_test.cpp)
target_link_libraries(warpfold_mpi_tests PRIVATE MPI::MPI_CXX GTest::gmock)
foreach(ranks 1 2 3 7)
  warpfold_ranks_test(mpi.${ranks} ${launch} ${ranks} $<TARGET_FILE:warpfold_mpi_tests>
    --gtest_filter=*/cpu --gtest_brief=1)
endforeach()
warpfold_ranks_test(mpi.cuda ${launch} 3 $<TARGET_FILE:warpfold_mpi_tests> --gtest_filter=*/cuda --gtest_brief=1)

if(TARGET example_conjugate_gradient)
  warpfold_ranks_test(example.ranks ${launch} 3 $<TARGET_FILE:example_ranks>)
  list(JOIN launch "$<SEMICOLON>" launch_list)
  warpfold_ranks_test(example.conjugate_gradient "${CMAKE_COMMAND}" "-DLAUNCH=${launch_list}"
    -DSOLVER=$<TARGET_FILE:example_conjugate_gradient> -P "${CMAKE_CURRENT_SOURCE_DIR}/same_iterates.cmake")
endif()

foreach(name conjugate_gradient ranks)
  warpfold_ranks_test(released.${name} ${launch} 3 $<TARGET_FILE:released_${name}>)
endforeach()

if(NOT WARPFOLD_HAS_CUDA)
  return()
endif()
find_path(WARPFOLD_NCCL_INCLUDE nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(WARPFOLD_NCCL nccl HINTS "${CUDAToolkit_LIBRARY_DIR}")
if(NOT WARPFOLD_NCCL_INCLUDE OR NOT WARPFOLD_NCCL)
  message(STATUS "warpfold: leaving out the NCCL tests, since NCCL was not found")
  return()
endif()
warpfold_test_program(warpfold_nccl_tests main.cpp nccl_test.cpp)
target_include_directories(warpfold_nccl_tests SYSTEM PRIVATE "${WARPFOLD_NCCL_INCLUDE}")
target_link_libraries(warpfold_nccl_tests PRIVATE MPI::MPI_CXX GTest::gmock CUDA::cudart_static "${WARPFOLD_NCCL}")
foreach(ranks 1 3)
  warpfold_ranks_test(nccl.${ranks} ${launch} ${ranks} $<TARGET_FILE:warpfold_nccl_tests> --gtest_brief=1)
endforeach()
