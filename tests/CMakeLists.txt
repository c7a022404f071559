find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
# Static where possible, so that the tests can be carried to a GPU machine that lacks them.
find_library(WARPFOLD_MPFR NAMES libmpfr.a mpfr REQUIRED)
find_library(WARPFOLD_GMP NAMES libgmp.a gmp REQUIRED)

# Random calls, the reference and the comparison. The tests spend their time here.
add_library(warpfold_test_support STATIC
  support/array.cpp support/bounds.cpp support/call.cpp support/compare.cpp support/fixture.cpp
  support/layout.cpp support/number.cpp support/random_call.cpp support/random_values.cpp
  support/reference.cpp support/stage.cpp)
target_include_directories(warpfold_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfold_test_support PUBLIC warpfold::warpfold warpfold_flags GTest::gtest Threads::Threads)
target_compile_options(warpfold_test_support PRIVATE -O2)

# Test bodies only describe calls, so optimising them would cost more time than it saves.
function(warpfold_test_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
endfunction()

warpfold_test_program(warpfold_tests support/main.cpp
  reduce/flat_test.cpp reduce/axes_test.cpp reduce/segments_test.cpp reduce/property_test.cpp
  reduce/tour_test.cpp)
target_link_libraries(warpfold_tests PRIVATE
  warpfold_test_support nlohmann_json::nlohmann_json "${WARPFOLD_MPFR}" "${WARPFOLD_GMP}")

add_test(NAME reduce.cpu COMMAND warpfold_tests --gtest_filter=*/cpu)
add_test(NAME reduce.cuda COMMAND warpfold_tests --gtest_filter=*/cuda)
set_tests_properties(reduce.cpu reduce.cuda PROPERTIES SKIP_RETURN_CODE 77)

foreach(part cpu cli package kernels)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
