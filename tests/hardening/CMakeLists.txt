# The kinds of call that only these tests make. They are built as the support code is, for the same reasons.
add_library(warpfold_hardening_calls STATIC
  calls/accumulator_call.cpp calls/complex_call.cpp calls/formula_call.cpp calls/query_call.cpp)
target_link_libraries(warpfold_hardening_calls PRIVATE warpfold_test_support)
target_compile_options(warpfold_hardening_calls PRIVATE -O1)
set_target_properties(warpfold_hardening_calls PROPERTIES WARPFOLD_UNSANITIZED ON UNITY_BUILD ON)

warpfold_test_program(warpfold_hardening_tests
  cpu_memory_test.cpp differential_test.cpp float_modes_test.cpp kernel_tour_test.cpp shared_work_test.cpp)
target_link_libraries(warpfold_hardening_tests PRIVATE warpfold_hardening_calls)
if(WARPFOLD_HAS_CUDA)
  target_compile_definitions(warpfold_hardening_tests PRIVATE WARPFOLD_TEST_STREAMS)
  target_link_libraries(warpfold_hardening_tests PRIVATE CUDA::cudart_static)
endif()
foreach(device cpu cuda)
  warpfold_test_run(${device}.hardening warpfold_hardening_tests "*/${device}")
endforeach()

foreach(size medium large)
  warpfold_test_run(cuda.hardening.${size}_plans warpfold_hardening_tests "Differential.*/cuda"
    ENVIRONMENT WARPFOLD_TEST_PLANS=${size})
endforeach()

if(WARPFOLD_SANITIZE)
  include(sanitized.cmake)
endif()
