pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(arrays)
add_subdirectory(project)
if(COTAN_TOOL)
    add_subdirectory(cdiff)
endif()
