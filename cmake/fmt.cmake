# warpfold_fmt is fmt, linked statically so that programs need no libfmt where they run.
if(TARGET warpfold_fmt)
  return()
endif()
find_package(fmt 8 REQUIRED GLOBAL)

# As headers alone, fmt adds about four seconds to each file that formats anything. Compiling it once takes a list of
# its templates, which differs between versions.
if(fmt_VERSION MATCHES "^9[.]")
  add_library(warpfold_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt_9.cpp")
  get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(warpfold_fmt SYSTEM PUBLIC ${fmt_headers})
  target_compile_features(warpfold_fmt PRIVATE cxx_std_20)
else()
  add_library(warpfold_fmt INTERFACE)
  target_link_libraries(warpfold_fmt INTERFACE fmt::fmt-header-only)
endif()
