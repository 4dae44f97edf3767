# cotan_diff(<target> <name> SOURCES <file>... [OPTIONS <option>...])
#
# Runs `cotan diff` on the sources with the options and with the target's include folders and
# definitions, and again whenever a source or one of its headers changes. The target compiles
# <name>.c and can include "<name>.h". Without OPTIONS, the requests are the sources' annotations.
function(cotan_diff target name)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
    if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: cotan_diff(target name SOURCES file... [OPTIONS option...])")
    endif()
    if(NOT TARGET cotan::tool)
        message(FATAL_ERROR "This Cotan has no C front end; build it with libclang 17 or later.")
    endif()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_cotan")
    set(stem "${folder}/${name}")
    file(MAKE_DIRECTORY "${folder}")
    set(sources)
    foreach(source IN LISTS arg_SOURCES)
        get_filename_component(source "${source}" ABSOLUTE)
        list(APPEND sources "${source}")
    endforeach()
    set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    add_custom_command(
        OUTPUT "${stem}.c" "${stem}.h"
        COMMAND cotan::tool diff ${sources} ${arg_OPTIONS} -o "${stem}.c" --depfile "${stem}.d" --
                "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
                "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
        DEPENDS cotan::tool ${sources}
        DEPFILE "${stem}.d"
        COMMENT "Differentiating into ${name}.c"
        COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${stem}.c" "${stem}.h")
    target_include_directories(${target} PRIVATE "${folder}")
endfunction()
