# The cotan tool. Includes run one way: a folder of src/cdiff uses only those before it here.
set(folders core front analysis output derive command)
set(root ${PROJECT_SOURCE_DIR}/src/cdiff)
list(TRANSFORM folders REPLACE ".+" "${root}/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

set(embedded "#include \"cdiff/core/embedded.h\"\n")
foreach(name models omp runtime)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/embedded/${name}.h)
    file(READ ${root}/embedded/${name}.h bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
    string(APPEND embedded "const char embedded_${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT embedded.c CONTENT "${embedded}" @ONLY)

add_executable(cotan_tool main.c ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c
                          $<TARGET_OBJECTS:cotan_foundation>)
add_executable(cotan::tool ALIAS cotan_tool)
# The settings of cotan_internal, without its BLAS and its threads.
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET cotan_tool APPEND PROPERTY ${property}
                 $<TARGET_PROPERTY:cotan_internal,INTERFACE_${property}>)
endforeach()
target_include_directories(cotan_tool SYSTEM PRIVATE ${LIBCLANG_INCLUDE_DIR})
target_compile_definitions(cotan_tool PRIVATE COTAN_TOOL_VERSION="${PROJECT_VERSION}"
                                              COTAN_CLANG_RESOURCES="${LIBCLANG_RESOURCE_DIR}")
target_link_libraries(cotan_tool PRIVATE ${LIBCLANG_LIBRARY} OpenMP::OpenMP_C Threads::Threads m)
set_target_properties(cotan_tool PROPERTIES OUTPUT_NAME cotan EXPORT_NAME tool
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                      INSTALL_RPATH_USE_LINK_PATH ON)
