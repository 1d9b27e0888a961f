# The fuzz targets as a libFuzzer program, `fuzzer`. It links only with the preset `asan`.

brook_sources(sources ${CMAKE_CURRENT_LIST_DIR})
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
add_executable(fuzzer EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzzer PRIVATE brook_test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
brook_optimize(fuzzer 0)
set_target_properties(fuzzer PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(fuzzer PRIVATE -fPIC)
target_precompile_headers(fuzzer REUSE_FROM brook_test_support)
