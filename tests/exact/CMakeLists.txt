warpfold_test_program(warpfold_exact_tests
  accumulator_test.cpp bad_input_test.cpp field_test.cpp many_sums_test.cpp outside_data_test.cpp rounding_test.cpp rules_test.cpp
  shapes_test.cpp stored_form_test.cpp value_test.cpp)
target_link_libraries(warpfold_exact_tests PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(warpfold_exact_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
foreach(device cpu cuda)
  warpfold_test_run(${device}.exact warpfold_exact_tests "*/${device}-ExactData.*")
  warpfold_test_run(${device}.exact_data warpfold_exact_tests "ExactData.*/${device}")
endforeach()

if(TARGET warpfold_cpu_avx2)
  foreach(simd avx2 portable)
    warpfold_test_run(cpu.exact_${simd} warpfold_exact_tests "*/cpu-ExactData.*:ExactHeavy.*:ExactShapes.*:ManyExactSums.*"
      ENVIRONMENT WARPFOLD_SIMD=${simd})
  endforeach()
endif()
