# What pip installs: the ordinary tree of bin, lib and include, inside the package and with the extension on top.
install(TARGETS warpfold_python LIBRARY DESTINATION .)
include(notices)

# A wheel holds no links, so a versioned library would be in it three times.
set_property(TARGET warpfold PROPERTY VERSION)
set_property(TARGET warpfold PROPERTY SOVERSION)
set_property(TARGET warpfold PROPERTY INSTALL_RPATH "$ORIGIN")

# A Highway that was found, and not fetched, may be a shared library that the wheel's user lacks.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES "$<TARGET_FILE:warpfold>" RESOLVED_DEPENDENCIES_VAR needed
    PRE_INCLUDE_REGEXES "^libhwy" PRE_EXCLUDE_REGEXES ".")
  foreach(link IN LISTS needed)
    file(REAL_PATH "${link}" library)
    cmake_path(GET link FILENAME name)
    file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" RENAME "${name}")
  endforeach()
]])
