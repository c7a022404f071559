warpfold_test_program(warpfold_hardening_tests
  cpu_memory_test.cpp differential_test.cpp float_modes_test.cpp shared_work_test.cpp)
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
