find_package(ZLIB REQUIRED)

foreach(name fashion_mnist regression)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE cotan::cotan m)
endforeach()
target_link_libraries(fashion_mnist PRIVATE ZLIB::ZLIB)

if(COTAN_TOOL)
    add_subdirectory(ordinary_c)
endif()
