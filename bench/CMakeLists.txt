add_executable(bench_arrays arrays.c workloads.c)
target_compile_definitions(bench_arrays PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(bench_arrays PRIVATE cotan::cotan m)
