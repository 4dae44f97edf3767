# Includes run one way: a folder uses only those before it in this list.
set(foundation_folders base scalar loop)
set(library_folders cpu graph plan derive control value ops transform)

include(CheckLibraryExists)
set(system_libraries m ${CMAKE_DL_LIBS})
set(has_libmvec false)
set(targets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # As in loop/target.c.
    list(APPEND targets avx2 avx512)
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl)
    check_library_exists(mvec _ZGVdN4v_tanh "" COTAN_HAS_LIBMVEC)
    if(COTAN_HAS_LIBMVEC)
        set(has_libmvec true)
        list(PREPEND system_libraries mvec)
    endif()
endif()
set(system_libraries ${system_libraries} PARENT_SCOPE)

# What it takes to compile and link against the internal headers.
add_library(cotan_internal INTERFACE)
target_include_directories(cotan_internal INTERFACE . ../include)
target_include_directories(cotan_internal SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR}
                                                           ${RANDOM123_INCLUDE_DIR})
target_compile_definitions(cotan_internal INTERFACE _GNU_SOURCE CT_PLAIN_CALLS
                                                    COTAN_HAS_LIBMVEC=${has_libmvec})
target_compile_options(cotan_internal INTERFACE -fvisibility=hidden)
set(dependencies PkgConfig::OPENBLAS OpenMP::OpenMP_C Threads::Threads ${system_libraries})
target_link_libraries(cotan_internal INTERFACE ${dependencies})

function(add_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_link_libraries(${name} PRIVATE cotan_internal)
    set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

foreach(layer foundation library)
    list(TRANSFORM ${layer}_folders APPEND /*.c OUTPUT_VARIABLE patterns)
    file(GLOB ${layer}_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
endforeach()
list(REMOVE_ITEM library_sources cpu/generate.c cpu/lower.c cpu/target_kernels.c)
add_objects(cotan_foundation ${foundation_sources} cpu/lower.c)
add_objects(cotan_library ${library_sources})

add_executable(cotan_generate cpu/generate.c $<TARGET_OBJECTS:cotan_foundation>)
target_link_libraries(cotan_generate PRIVATE cotan_internal)

foreach(target ${targets})
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/elements_${target}.c)
    add_custom_command(OUTPUT ${generated} COMMAND cotan_generate ${target} ${generated}
                       DEPENDS cotan_generate VERBATIM)
    add_objects(cotan_${target} cpu/target_kernels.c ${generated})
    target_compile_definitions(cotan_${target} PRIVATE TARGET=${target})
    target_compile_options(cotan_${target} PRIVATE ${${target}_flags})
endforeach()
# The first as in loop/emit.c.
list(TRANSFORM targets REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/elements_\\0.c" OUTPUT_VARIABLE generated)
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS
                            "-O2;-g0;-fno-math-errno;-fno-trapping-math;-fwrapv;-Wno-type-limits;-fno-sanitize=all")
set_property(SOURCE cpu/target_kernels.c PROPERTY COMPILE_OPTIONS -O2 -ffp-contract=fast)
if(COTAN_SANITIZE)
    # Unrolled and instrumented, it would take minutes to compile.
    set_property(SOURCE cpu/target_kernels.c APPEND PROPERTY COMPILE_OPTIONS -O0)
endif()

add_library(cotan SHARED ${objects})
target_link_libraries(cotan PRIVATE ${dependencies})
# Threads that have used the library run its code when they exit, so it is never unloaded.
target_link_options(cotan PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(cotan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# One object with the internal names made local, so that they cannot clash with a program's.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/cotan.o)
add_custom_command(OUTPUT ${merged}
                   COMMAND ${CMAKE_LINKER} -r ${objects} -o ${merged}
                   COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
                   DEPENDS ${objects} cotan COMMAND_EXPAND_LISTS VERBATIM)
add_library(cotan_static STATIC ${merged})
target_link_libraries(cotan_static PRIVATE ${OPENBLAS_LINK_LIBRARIES} ${OpenMP_C_LIBRARIES}
                                           ${system_libraries})
set_target_properties(cotan_static PROPERTIES OUTPUT_NAME cotan LINKER_LANGUAGE C EXPORT_NAME static)

foreach(library cotan cotan_static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(cotan::cotan ALIAS cotan)
add_library(cotan::static ALIAS cotan_static)

if(COTAN_TESTS)
    # With its internal names in reach.
    add_library(cotan_whitebox STATIC ${objects})
    target_link_libraries(cotan_whitebox PUBLIC cotan_internal)

    add_library(cotan_check OBJECT check/difference.c)
    target_include_directories(cotan_check PUBLIC .)
endif()
