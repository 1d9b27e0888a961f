# The kernels and their tests alone, for aarch64. They need none of the library's dependencies but
# Highway, so they cross-compile with no second system. `./run aarch64` builds and runs this.

cmake_minimum_required(VERSION 3.22)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
project(tensorbrook_kernels LANGUAGES CXX)

set(HIGHWAY_LIBRARY "" CACHE FILEPATH "libhwy.so for aarch64, of the version of this machine's headers")
get_filename_component(root ../.. ABSOLUTE)
set(googletest /usr/src/googletest/googletest)
include(${root}/cmake/compiler.cmake)

# Highway's headers are portable, unlike their neighbours.
file(CREATE_LINK /usr/include/hwy ${PROJECT_BINARY_DIR}/hwy SYMBOLIC)
include_directories(${root}/include ${root}/src ${root}/tests)
include_directories(SYSTEM ${PROJECT_BINARY_DIR} /usr/include/eigen3 ${googletest}/include ${googletest})

brook_sources(core ${root}/src/core)
brook_sources(compute ${root}/src/compute)
add_library(kernels OBJECT ${core} ${compute})
target_compile_definitions(kernels PRIVATE ${BROOK_INSTRUCTION_SETS})
target_compile_options(kernels PRIVATE -O2)
target_precompile_headers(kernels PRIVATE ${BROOK_STANDARD_HEADERS})

# The tests that apply ops are left out.
brook_sources(tests ${root}/tests/compute)
list(FILTER tests EXCLUDE REGEX "einsum/(plan|property|spec)_test")
add_executable(test_kernels ${tests} ${root}/tests/core/parallel_test.cc ${root}/tests/support/testing.cc
               ${root}/src/graph/tensor.cc no_graphs.cc
               ${googletest}/src/gtest-all.cc ${googletest}/src/gtest_main.cc)
target_precompile_headers(test_kernels PRIVATE ${BROOK_STANDARD_HEADERS} <gtest/gtest.h>)
target_link_libraries(test_kernels PRIVATE kernels ${HIGHWAY_LIBRARY})
target_link_options(test_kernels PRIVATE LINKER:--gc-sections)
