include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cotan)
install(TARGETS cotan cotan_static EXPORT cotan)
if(COTAN_TOOL)
    install(TARGETS cotan_tool EXPORT cotan)
endif()
install(FILES cmake/cotanDiff.cmake DESTINATION ${package_folder})
install(FILES include/cotan.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT cotan NAMESPACE cotan:: FILE cotanTargets.cmake DESTINATION ${package_folder})

# The static library names its dependencies by their files, so a consumer need not find them.
write_basic_package_version_file(cotanConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/cotanConfig.cmake ${PROJECT_BINARY_DIR}/cotanConfigVersion.cmake
        DESTINATION ${package_folder})

# Relative to the file itself, so that the installed tree can move.
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
set(private_libraries ${OpenMP_C_LIB_NAMES} ${system_libraries})
list(TRANSFORM private_libraries PREPEND -l)
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/cotan.pc.in cotan.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cotan.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
