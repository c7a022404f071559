if(NOT TARGET warpfold_cli)
  return()
endif()

warpfold_test_program(warpfold_ladder_tests
  check_test.cpp command_test.cpp explain_test.cpp kernel_test.cpp rungs_test.cpp tools_test.cpp ../cli/sandbox.cpp)
target_link_libraries(warpfold_ladder_tests PRIVATE warpfold::warpfold warpfold_ladder GTest::gmock)
add_dependencies(warpfold_ladder_tests warpfold_cli)

warpfold_test_run(ladder warpfold_ladder_tests "-gpu_*")
warpfold_test_run(ladder.cuda warpfold_ladder_tests "gpu_*")
