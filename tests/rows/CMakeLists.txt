warpfold_test_program(warpfold_row_tests
  accuracy_test.cpp bad_input_test.cpp elementwise_test.cpp rules_test.cpp shapes_test.cpp tour_test.cpp
  workspace_test.cpp)
set_target_properties(warpfold_row_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
foreach(device cpu cuda)
  warpfold_test_run(${device}.rows warpfold_row_tests "*/${device}-RowLengths.*:RowGraphs.*")
  warpfold_test_run(${device}.rows.lengths warpfold_row_tests "RowLengths.*/${device}")
endforeach()
foreach(simd avx2 portable)
  if(TARGET warpfold_cpu_avx2 OR (TARGET warpfold_cpu_neon AND simd STREQUAL portable))
    warpfold_test_run(cpu.rows.${simd} warpfold_row_tests
      "RowTour.*/cpu:RowRules.*/cpu:RowShapes.RandomCalls/cpu:Elementwise.*/cpu"
      ENVIRONMENT WARPFOLD_SIMD=${simd})
  endif()
endforeach()

if(WARPFOLD_HAS_CUDA)
  target_sources(warpfold_row_tests PRIVATE graphs_test.cpp)
  target_link_libraries(warpfold_row_tests PRIVATE CUDA::cudart_static)
  warpfold_test_run(cuda.rows.graphs warpfold_row_tests "RowGraphs.*/cuda")
endif()

# The elementary functions, which this compiles itself.
add_executable(warpfold_elementary_tests elementary_test.cpp functions_test.cpp)
target_link_libraries(warpfold_elementary_tests
  PRIVATE warpfold_test_support warpfold_speculation_flags "${WARPFOLD_MPFR}" "${WARPFOLD_GMP}")
target_compile_options(warpfold_elementary_tests PRIVATE -O3)
set_target_properties(warpfold_elementary_tests PROPERTIES WARPFOLD_UNSANITIZED ON)
warpfold_test_run(elementary warpfold_elementary_tests "*")
