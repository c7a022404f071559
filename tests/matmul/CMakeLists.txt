warpfold_test_program(warpfold_matmul_tests bad_input_test.cpp rules_test.cpp shapes_test.cpp)
set_target_properties(warpfold_matmul_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
foreach(device cpu cuda)
  warpfold_test_run(${device}.matmul warpfold_matmul_tests "*/${device}")
endforeach()
# Small products then get large tiles, and one block takes many runs.
warpfold_test_run(cuda.matmul.large_plans warpfold_matmul_tests "MatmulShapes.*/cuda:MatmulTour.*/cuda"
  ENVIRONMENT WARPFOLD_TEST_PLANS=large)
foreach(simd avx2 portable)
  if(TARGET warpfold_cpu_avx2 OR (TARGET warpfold_cpu_neon AND simd STREQUAL portable))
    warpfold_test_run(cpu.matmul.${simd} warpfold_matmul_tests
      "MatmulTour.*/cpu:MatmulRules.*/cpu:MatmulShapes.RandomCalls/cpu" ENVIRONMENT WARPFOLD_SIMD=${simd})
  endif()
endforeach()

if(WARPFOLD_HAS_CUDA)
  target_sources(warpfold_matmul_tests PRIVATE graphs_test.cpp)
  target_link_libraries(warpfold_matmul_tests PRIVATE CUDA::cudart_static)
endif()
