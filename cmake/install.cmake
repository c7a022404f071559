# Installs the headers, the library, the command and the package that find_package(warpfold) reads.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/warpfold")

set_target_properties(warpfold_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS warpfold warpfold_headers EXPORT warpfold INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/warpfold TYPE INCLUDE)

# The library's dependencies are all private, so the exported targets are the whole package.
install(EXPORT warpfold NAMESPACE warpfold:: FILE warpfoldConfig.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(warpfoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/warpfoldConfigVersion.cmake" DESTINATION "${package_dir}")

if(TARGET warpfold_cli)
  # A relative search path lets the installed tree be moved.
  file(RELATIVE_PATH library_dir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(warpfold_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${library_dir}")
  install(TARGETS warpfold_cli)
endif()
