# Compiled code is cached here, and not in the user's own folder.
set(COTAN_TEST_CACHE ${PROJECT_BINARY_DIR}/test-cache CACHE PATH "Where the tests cache code")

add_library(test_support OBJECT support.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA cotan_check m)

function(add_run name program)
    cmake_parse_arguments(run "" "" "ARGUMENTS;ENVIRONMENT" ${ARGN})
    add_test(NAME ${name} COMMAND ${program} ${run_ARGUMENTS})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
        "COTAN_CACHE=${COTAN_TEST_CACHE};OMP_WAIT_POLICY=passive;ASAN_OPTIONS=allocator_may_return_null=1;${run_ENVIRONMENT}")
endfunction()

function(add_program name library)
    add_executable(test_${name} test_${name}.c ${ARGN})
    target_link_libraries(test_${name} PRIVATE test_support cotan_check ${library} Threads::Threads)
endfunction()

foreach(name attention compile control conventions custom elements errors known_values plans
        programs scale threads transforms trees values)
    add_program(${name} cotan::cotan)
    add_run(${name} test_${name})
endforeach()
target_sources(test_plans PRIVATE naive.c)

# The narrower kernel sets, and a thread count that divides nothing evenly.
foreach(name elements plans)
    add_run(${name}_baseline test_${name} ENVIRONMENT COTAN_ISA=baseline COTAN_THREADS=3)
endforeach()
add_run(elements_avx2 test_elements ENVIRONMENT COTAN_ISA=avx2)

add_program(ops cotan::cotan op_cases.c)
target_link_libraries(test_ops PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test_ops PRIVATE HEADER="${PROJECT_SOURCE_DIR}/include/cotan.h")
foreach(shard 0 1 2 3)
    add_run(ops_${shard} test_ops ARGUMENTS ${shard} 4)
endforeach()

foreach(name allocation difference loop_ir)
    add_program(${name} cotan_whitebox)
    add_run(${name} test_${name})
endforeach()
target_link_options(test_allocation PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
