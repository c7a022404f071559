# Leaves an importable package in the build folder's python/, and for pip installs it beside the library.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# STABLE_ABI takes effect only where a wheel asks for it.
nanobind_add_module(warpfold_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  binding/arguments.cpp binding/call.cpp binding/dlpack.cpp binding/framework.cpp binding/interpreter.cpp
  binding/module.cpp binding/offsets.cpp binding/streams.cpp binding/xla/call.cpp binding/xla/handler.cpp
  binding/operations/compact.cpp binding/operations/elementwise.cpp binding/operations/exact.cpp
  binding/operations/groups.cpp binding/operations/matmul.cpp binding/operations/recurrence.cpp
  binding/operations/reduce.cpp binding/operations/rows.cpp binding/operations/scan.cpp)
target_include_directories(warpfold_python PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfold_python PRIVATE warpfold::warpfold warpfold_flags)
# With a RUNPATH the loader ignores the interpreter's own search path. Under conda it would then take the system's
# libstdc++, which may be too old for a framework that is imported later.
target_link_options(warpfold_python PRIVATE LINKER:--disable-new-dtags)
set(package "${CMAKE_CURRENT_BINARY_DIR}/warpfold")
# As one unit, since the headers are most of each file's cost.
set_target_properties(warpfold_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH "$ORIGIN/lib")

if(SKBUILD)
  include(wheel)
  return()
endif()

file(GLOB modules RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/warpfold" CONFIGURE_DEPENDS
  warpfold/*.py warpfold/_derivatives warpfold/_distributed warpfold/_frameworks warpfold/_operators warpfold/_reproducible)
file(MAKE_DIRECTORY "${package}")
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/warpfold/${module}" "${package}/${module}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${package}/include" SYMBOLIC)
