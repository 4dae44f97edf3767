add_library(bench_measure OBJECT measure.c)
target_compile_definitions(bench_measure PUBLIC _GNU_SOURCE)
target_link_libraries(bench_measure PUBLIC cotan::cotan m)

add_executable(bench_arrays arrays.c workloads.c other_fields.c)
add_executable(bench_ops ops.c)
foreach(program bench_arrays bench_ops)
    target_link_libraries(${program} PRIVATE bench_measure)
endforeach()
