# A project of its own, which `make test-arm` builds for another processor: the CPU library and one program.
cmake_minimum_required(VERSION 3.25)
project(fingerprints LANGUAGES CXX)
set(WARPFOLD_CUDA OFF)
add_subdirectory(../.. warpfold)

add_executable(fingerprints fingerprints.cpp)
target_link_libraries(fingerprints PRIVATE warpfold::warpfold)
target_compile_options(fingerprints PRIVATE -O0)
