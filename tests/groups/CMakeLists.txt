warpfold_test_program(warpfold_group_tests
  bad_input_test.cpp bins_test.cpp garbage_test.cpp interface_test.cpp property_test.cpp rules_test.cpp
  shapes_test.cpp weights_test.cpp workspace_test.cpp)
set_target_properties(warpfold_group_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
foreach(device cpu cuda)
  warpfold_test_run(${device}.groups warpfold_group_tests "*/${device}-*Property.*:GroupShapes.*:Unchecked*:GroupGraphs.*")
  warpfold_test_run(${device}.groups.shapes warpfold_group_tests "GroupShapes.*/${device}")
  warpfold_test_run(${device}.groups.random warpfold_group_tests "GroupProperty.*/${device}")
  warpfold_test_run(${device}.groups.random_exact warpfold_group_tests "ExactGroupProperty.*/${device}")
  warpfold_test_run(${device}.groups.random_bins warpfold_group_tests "BinProperty.*/${device}")
endforeach()
warpfold_test_run(cuda.groups.unchecked warpfold_group_tests "Unchecked*/cuda")

if(WARPFOLD_HAS_CUDA)
  target_sources(warpfold_group_tests PRIVATE graphs_test.cpp)
  target_link_libraries(warpfold_group_tests PRIVATE CUDA::cudart_static)
  warpfold_test_run(cuda.groups.graphs warpfold_group_tests "GroupGraphs.*/cuda")
endif()
