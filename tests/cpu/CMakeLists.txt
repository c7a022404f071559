warpfold_test_program(warpfold_cpu_tests
  blocks_test.cpp kernels_test.cpp paths_test.cpp scan_test.cpp scratch_test.cpp subarrays_test.cpp
  threads_test.cpp)
target_link_libraries(warpfold_cpu_tests PRIVATE warpfold_cpu warpfold_plan)
warpfold_test_run(cpu.internals warpfold_cpu_tests "*")

# The other runs use the best instruction set. These repeat them on each lesser one.
set(lesser_sets "")
if(TARGET warpfold_cpu_avx2)
  set(lesser_sets avx2 portable)
elseif(TARGET warpfold_cpu_neon)
  set(lesser_sets portable)
endif()
foreach(simd IN LISTS lesser_sets)
  warpfold_test_run(cpu.${simd} warpfold_tests "*/cpu-OutsideData.*:Heavy.*" ENVIRONMENT WARPFOLD_SIMD=${simd})
  warpfold_test_run(cpu.paths_${simd} warpfold_cpu_tests "*/cpu" ENVIRONMENT WARPFOLD_SIMD=${simd})
endforeach()
